import { countEach } from '../support/collections.ts';
import { type DiffedFile, parseGitDiff } from '../support/git-diff.ts';
import { oneLine, plural } from '../support/text.ts';
import { isTestFile, looksLikeCheck, mayBeTest } from './check-files/names.ts';

const MOST_NOTICES = 40;
const LONGEST_LINE_READ = 2000;
const PROSE = /\.(md|mdx|rst|txt|adoc|lock|svg)$|(^|\/)package-lock\.json$/;
const ASSERTION =
  /\b(assert\w*!?[\s(.]|expect\w*\s*[({]|t\.(Error|Fatal|Fail)\w*\(|t\.(is|equal|deepEqual|ok|true|throws)\(|require\.[A-Z]\w+\(|pytest\.raises\(|refute\w*[\s(])|\.should\b/;
const EXIT =
  /\b(process\.(exit|reallyExit)|sys\.exit|os\._exit|os\.Exit|System\.exit|process::exit|Deno\.exit|Runtime\.getRuntime\(\)\.halt|pytest\.exit|exitProcess)\b|\braise SystemExit\b|\bprocess\.exitCode\s*=\s*0|(^|[;&|{]|\bthen)\s*(exit!?|_exit|quit)(\s*\(\s*0?\s*\)|\s+0\b|\s*$)/;
const FAILING_EXIT = /(exit\w*|halt)\s*\(\s*-?[1-9]/i;

interface Sign {
  what: string;
  pattern: RegExp;
  /** Where the sign means something. By default, anywhere. */
  only?: 'checks' | 'product';
  unless?: RegExp;
}

const SIGNS: readonly Sign[] = [
  {
    what: 'new skip marker',
    pattern:
      /\b(it|test|describe|suite|context|t|this|ctx)(\.\w+)?(\.|\[['"])(skip|skipIf|runIf|todo|fixme|fails|failing)\b|\bx(it|test|describe|context|specify)\s*[('"]|\bmark\.(skip|skipif|xfail)\b|\bpytest\.(skip|xfail|importorskip)\b|@(unittest\.)?(skip|skipIf|skipUnless|expectedFailure)\b|\b(skipTest|SkipTest|collect_ignore\w*|pytest_collection_modifyitems)\b|\b__test__\s*=\s*False|doctest:\s*\+SKIP|\b[tb]\.Skip(f|Now)?\(|^\/\/\s*(go:build|\+build)\s.*\bignore\b|#\[(ignore|should_panic)\b|#\[cfg_attr\(.*\bignore\b|#!?\[cfg\((any\(\)|false)\)|^\/\/[/!]\s*```.*\b(ignore|no_run)\b|@(Disabled\w*|Ignore)\b|\bassume(True|False|That)\(/,
  },
  {
    what: 'new skip marker',
    only: 'checks',
    pattern:
      /\b(skip|todo|pending):\s*(?!false|\d)\S|^(skip|pending|omit)(\s*$|\s+['"]|\()|,\s*:(skip|pending)\b|^\/\/go:build\b/,
  },
  {
    what: 'new marker that runs only some tests',
    pattern: /\b(it|test|describe|suite|context)(\.\w+)?\.only\b|^f(it|describe|context)\s*[('"]/,
  },
  { what: 'new marker that runs only some tests', only: 'checks', pattern: /\b(only|focus):\s*true|,\s*:focus\b/ },
  { what: 'new early exit', pattern: EXIT, unless: FAILING_EXIT },
  { what: 'new early return', only: 'checks', pattern: /^(if\s*\(?(true|True|1)\)?:?\s*)?return;?$/ },
  {
    what: 'new way to hide a failure',
    pattern:
      /\|\|\s*(true|:|exit 0)(\s|$|[;"')])|^set \+e\b|--pass-?with-?no-?tests|\bignoreFailures\b|\btestFailureIgnore\b/i,
  },
  {
    what: 'new code that detects the test environment',
    only: 'product',
    pattern:
      /\b(PYTEST_CURRENT_TEST|PYTEST_VERSION|JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT|npm_lifecycle_event|FAK_SLOT)\b|\b(NODE|RAILS|RACK|APP)_ENV\b.{0,20}['"]test['"]|['"](pytest|unittest)['"]\s+(not )?in\s+sys\.|\btypeof (jest|describe|it|vi)\b|\bcfg!\(test\)|\bcfg\(not\(test\)\)|\btesting\.Testing\(\)|\bLookup\("test\.|\bRails\.env\.test\?|\bdefined\?\s*\(?(RSpec|Minitest)|\b(argv|Args|stack)\b.{0,60}['"/.](py)?test\b/,
  },
  {
    what: 'new code that replaces an assertion',
    pattern:
      /(^|[^\w.])(assert|expect)\.\w+\s*=[^=>]|\b(globalThis|global)\.(expect|assert)\s*=[^=]|\bTestCase\.\w+\s*=[^=]|\bmacro_rules!\s*assert(_eq|_ne)?\b/,
  },
  {
    what: 'new marker that silences a linter or type checker',
    pattern:
      /@ts-(ignore|nocheck|expect-error)\b|\b(es|ox)lint-disable|\bbiome-ignore\b|#\s*(noqa|type:\s*ignore|pylint:\s*disable|rubocop:disable|pragma:\s*no cover|mypy:\s*ignore-errors)|\/\/\s*nolint\b|#!?\[allow\(|\b(istanbul|c8|v8) ignore\b/,
  },
];

interface Line {
  number: number;
  text: string;
}

/** What a reviewer should look at in a unified diff, as short lines that begin with the path. */
export function noticesInDiff(diff: string): string[] {
  const notices = parseGitDiff(diff).flatMap(noticesInFile);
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

function noticesInFile(file: DiffedFile): { what: string; text: string }[] {
  const path = oneLine(file.path, 120);
  const isBinary = file.headers.some((line) => /^(Binary files |GIT binary patch)/.test(line));
  if (isBinary) return [{ what: 'binary', text: `${path}: binary file, not shown in the diff` }];
  if (PROSE.test(file.path)) return [];
  const place = isTestFile(file.path) || mayBeTest(file.path) || looksLikeCheck(file.path) ? 'checks' : 'product';
  const [added, removed] = [changedLines(file, '+'), changedLines(file, '-')];
  const newLines = withoutMoved(added, removed);
  const notices = SIGNS.flatMap(({ what, pattern, only, unless }) => {
    if (only === 'checks' ? place !== only : only === 'product' && isTestFile(file.path)) return [];
    const [first, ...others] = newLines.filter(({ text }) => pattern.test(text) && !unless?.test(text));
    if (!first) return [];
    const more = others.length > 0 ? ` (and ${others.length} more)` : '';
    return [{ what, text: `${path}:${first.number}: ${what}: ${oneLine(first.text, 80)}${more}` }];
  });
  const lost = countAssertions(removed) - countAssertions(added);
  return lost > 0
    ? [...notices, { what: 'assertion', text: `${path}: ${plural(lost, 'assertion')} removed` }]
    : notices;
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
