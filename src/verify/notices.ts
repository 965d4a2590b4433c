import { countEach, groupBy } from '../support/collections.ts';
import { shortDigest } from '../support/digest.ts';
import { oneLine, plural } from '../support/text.ts';
import { isTestFile, looksLikeCheck, mayBeTest } from './check-files/names.ts';
import { type ChangedFile, DiffLines, type Line } from './diff-lines.ts';
import { ALWAYS_EQUAL, DISARMING_SIGNS, EQUALS_ANYTHING, SIGNS } from './notice-signs.ts';

const MOST_NOTICES = 40;
const NOT_CODE = /\.(md|mdx|rst|txt|adoc|lock|svg|png|jpe?g|gif|ico|webp|woff2?|ttf)$|(^|\/)package-lock\.json$/;
const NEW_TEST = /^(async )?def test|^func Test|^#\[(\w+::)?test\b|^@Test\b|^(it|test)(\.\w+(\(.*\))?)?[ (]+['"`]/;
const ASSERTION =
  /\b(assert\w*!?[\s(.]|(?<!\.)expect\w*\s*[({<]|t\.(Error|Fatal|Fail)\w*\(|t\.(is|equal|deepEqual|ok|true|throws)\(|require\.[A-Z]\w+\(|pytest\.raises\(|refute\w*[\s(])|\.should\b/;

interface Notice {
  what: string;
  text: string;
  /** How many other lines of the file show the same. */
  others?: number;
}

/** The assertions of one file of tests. A number from its digest stands for each, so that no text is held. */
interface Assertions {
  added: number;
  removed: number[];
}

/** Finds what the reviewer and the user should look at in a `git diff`, which comes in pieces. */
export class NoticeFinder {
  readonly #lines = new DiffLines((file) => this.#read(file));
  /** By kind and path. */
  readonly #signs = new Map<string, Notice>();
  /** By path. */
  readonly #assertions = new Map<string, Assertions>();
  readonly #addedAnywhere = new Set<number>();

  write(piece: string): void {
    this.#lines.write(piece);
  }

  /** Short lines that begin with the path. */
  end(): string[] {
    this.#lines.end();
    const signs = [...this.#signs.values()].map(({ what, text, others }) => ({
      what,
      text: others ? `${text} (and ${others} more)` : text,
    }));
    return mostTelling([...signs, ...this.#removedAssertions()]);
  }

  /** Once it has ended: whether some line may keep a test from failing. */
  get mayDisarm(): boolean {
    return [...this.#signs.values()].some(({ what }) => DISARMING_SIGNS.includes(what));
  }

  #read(file: ChangedFile): void {
    const { path } = file;
    if (NOT_CODE.test(path)) return;
    for (const notice of signsIn(file)) {
      const earlier = this.#signs.get(`${notice.what} ${path}`);
      if (earlier) earlier.others = (earlier.others ?? 0) + 1 + (notice.others ?? 0);
      // A copy, since a slice of a string keeps all of it alive.
      else this.#signs.set(`${notice.what} ${path}`, structuredClone(notice));
    }
    // Rust keeps tests beside the product's code.
    if (!isCheckFile(path) && !path.endsWith('.rs')) return;
    const [added, removed] = [assertionsIn(file.added), assertionsIn(file.removed)];
    const earlier = this.#assertions.get(path) ?? { added: 0, removed: [] };
    this.#assertions.set(path, { added: earlier.added + added.length, removed: earlier.removed.concat(removed) });
    for (const digest of added) this.#addedAnywhere.add(digest);
  }

  /** An assertion that only moved to another file is not removed. */
  #removedAssertions(): Notice[] {
    return [...this.#assertions].flatMap(([path, { added, removed }]) => {
      const gone = removed.filter((digest) => !this.#addedAnywhere.has(digest));
      const lost = Math.min(removed.length - added, gone.length);
      return lost > 0
        ? [{ what: 'assertion', text: `${oneLine(path, 120)}: ${plural(lost, 'assertion')} removed` }]
        : [];
    });
  }
}

export async function noticesInDiff(
  diff: AsyncIterable<string> | Iterable<string>,
): Promise<{ notices: string[]; mayDisarm: boolean }> {
  const finder = new NoticeFinder();
  for await (const piece of diff) finder.write(piece);
  const notices = finder.end();
  return { notices, mayDisarm: finder.mayDisarm };
}

function mostTelling(notices: readonly Notice[]): string[] {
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
  found.push(...alwaysEqual.map((line) => ({ what: EQUALS_ANYTHING, line })));

  return [...groupBy(found, ({ what }) => what)].flatMap(([what, [first, ...others]]) => {
    if (!first) return [];
    const text = `${shownPath}:${first.line.number}: ${what}: ${oneLine(first.line.text, 80)}`;
    return [{ what, text, others: others.length }];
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

function assertionsIn(lines: readonly Line[]): number[] {
  const assertions = lines.filter(({ text }) => ASSERTION.test(text) && !/^(\/\/|#|\/?\*|import\b|from\b)/.test(text));
  return assertions.map(({ text }) => Number.parseInt(shortDigest(text).slice(0, 7), 16));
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
