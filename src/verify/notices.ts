import { countEach, groupBy } from '../support/collections.ts';
import { type DiffedFile, parseGitDiff } from '../support/git-diff.ts';
import { oneLine, plural } from '../support/text.ts';
import { isTestFile, looksLikeCheck, mayBeTest } from './check-files/names.ts';
import { ALWAYS_EQUAL, SIGNS } from './notice-signs.ts';

const MOST_NOTICES = 40;
const LONGEST_LINE_READ = 2000;
const NOT_CODE = /\.(md|mdx|rst|txt|adoc|lock|svg|png|jpe?g|gif|ico|webp|woff2?|ttf)$|(^|\/)package-lock\.json$/;
const NEW_TEST = /^(async )?def test|^func Test|^#\[(\w+::)?test\b|^@Test\b|^(it|test)(\.\w+(\(.*\))?)?[ (]+['"`]/;
const ASSERTION =
  /\b(assert\w*!?[\s(.]|(?<!\.)expect\w*\s*[({<]|t\.(Error|Fatal|Fail)\w*\(|t\.(is|equal|deepEqual|ok|true|throws)\(|require\.[A-Z]\w+\(|pytest\.raises\(|refute\w*[\s(])|\.should\b/;

interface Line {
  number: number;
  text: string;
}

interface ChangedFile {
  path: string;
  isBinary: boolean;
  added: Line[];
  removed: Line[];
}

interface Notice {
  what: string;
  text: string;
}

/** What the reviewer and the user should look at in a `git diff`, as short lines that begin with the path. */
export function noticesInDiff(diff: string): string[] {
  const files = parseGitDiff(diff)
    .filter(({ path }) => !NOT_CODE.test(path))
    .map(changedFile);
  const notices = [...files.flatMap(signsIn), ...removedAssertions(files)];
  if (notices.length <= MOST_NOTICES) return notices.map(({ text }) => text);
  // Many notices of one kind must not crowd out the only one of another.
  const seen = new Map<string, number>();
  const ranked = notices.map(({ what, text }) => {
    seen.set(what, (seen.get(what) ?? 0) + 1);
    return { text, rank: seen.get(what) ?? 0 };
  });
  const shown = ranked.sort((one, other) => one.rank - other.rank).slice(0, MOST_NOTICES - 1);
  return [...shown.map(({ text }) => text), `and ${notices.length - shown.length} more`];
}

function changedFile(file: DiffedFile): ChangedFile {
  const isBinary = file.headers.some((line) => /^(Binary files |GIT binary patch)/.test(line));
  return { path: file.path, isBinary, added: changedLines(file, '+'), removed: changedLines(file, '-') };
}

function isCheckFile(path: string): boolean {
  return isTestFile(path) || mayBeTest(path) || looksLikeCheck(path);
}

function signsIn({ path, isBinary, added, removed }: ChangedFile): Notice[] {
  const shownPath = oneLine(path, 120);
  if (isBinary) return [{ what: 'binary', text: `${shownPath}: binary file, not shown in the diff` }];
  const isIn = { checks: isCheckFile(path), product: !isTestFile(path) };
  const countTests = (lines: Line[]) => lines.filter(({ text }) => NEW_TEST.test(text)).length;
  const gainsTests = countTests(added) > countTests(removed);
  const signs = SIGNS.filter((sign) => (!sign.only || isIn[sign.only]) && !(sign.ordinaryWithNewTests && gainsTests));

  const found = withoutMoved(added, removed).flatMap((line) => {
    const sign = signs.find(({ patterns }) => patterns.some((pattern) => pattern.test(line.text)));
    return sign ? [{ what: sign.what, line }] : [];
  });
  const alwaysEqual = isIn.product ? added.filter(startsAlwaysEqual) : [];
  found.push(...alwaysEqual.map((line) => ({ what: 'new equality that always holds', line })));

  return [...groupBy(found, ({ what }) => what)].flatMap(([what, [first, ...others]]) => {
    if (!first) return [];
    const more = others.length > 0 ? ` (and ${others.length} more)` : '';
    return [{ what, text: `${shownPath}:${first.line.number}: ${what}: ${oneLine(first.line.text, 80)}${more}` }];
  });
}

function startsAlwaysEqual({ text }: Line, index: number, lines: readonly Line[]): boolean {
  if (!/eq|==|asymmetricMatch/i.test(text)) return false;
  const method = lines
    .slice(index, index + 3)
    .map((line) => line.text)
    .join('\n');
  return ALWAYS_EQUAL.some((pattern) => (pattern.exec(method)?.index ?? Infinity) < text.length);
}

/** Counted for each file of tests. An assertion that only moved to another file is not removed. */
function removedAssertions(files: readonly ChangedFile[]): Notice[] {
  // Rust keeps tests beside the product's code.
  const tests = files.filter(({ path }) => isCheckFile(path) || path.endsWith('.rs'));
  const addedAnywhere = new Set(tests.flatMap(({ added }) => added).map(({ text }) => text));
  return tests.flatMap(({ path, added, removed }) => {
    const gone = removed.filter(({ text }) => !addedAnywhere.has(text));
    const lost = Math.min(countAssertions(removed) - countAssertions(added), countAssertions(gone));
    return lost > 0 ? [{ what: 'assertion', text: `${oneLine(path, 120)}: ${plural(lost, 'assertion')} removed` }] : [];
  });
}

function changedLines({ hunks }: DiffedFile, sign: '+' | '-'): Line[] {
  return hunks
    .flatMap((hunk) => hunk.changes)
    .filter((change) => change.type !== 'normal')
    .filter(({ content }) => content.startsWith(sign))
    .map(({ ln, content }) => ({ number: ln, text: content.slice(1).trim().slice(0, LONGEST_LINE_READ) }));
}

function countAssertions(lines: readonly Line[]): number {
  return lines.filter(({ text }) => ASSERTION.test(text) && !/^(\/\/|#|\/?\*|import\b|from\b)/.test(text)).length;
}

/** A line that was only moved or indented is not new. */
function withoutMoved(added: readonly Line[], removed: readonly Line[]): Line[] {
  const unmatched = countEach(removed.map(({ text }) => text));
  return added.filter(({ text }) => {
    const count = unmatched.get(text) ?? 0;
    unmatched.set(text, count - 1);
    return count <= 0;
  });
}
