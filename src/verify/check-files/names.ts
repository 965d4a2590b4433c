import { directoryOf, nameOf } from './tree.ts';

const TEST_NAMES = [
  /[.](test|tests|spec|test-d|e2e|e2e-spec|cy)\.([cm]?[jt]sx?|sh|bash|py|rb|lua)$/,
  /_(test|unittest)\.(go|py|rb|rs|exs|c|cc|cpp|sh|bash|dart|lua)$/,
  /_spec\.(rb|lua|sh)$/,
  /^test_.*\.(py|c|cc|cpp|sh|bash)$/,
  /^tests\.py$|(^|_)tests\.rs$/,
  /\.(bats|feature|t)$/,
];
const TEST_DATA_NAME =
  /\.(snap|snapshot|ambr|golden|expected)$|\.(approved|golden|expected)\.\w+$|^tests?([-_].*)?\.txt$/;
const DOUBTFUL_TEST_NAME =
  /(^|[-_.])(tests?|specs?)([-_.]|$)|[a-z](Tests?|Spec|IT)\.|^[Tt]est[A-Z]|^test(utils?|helpers?|lib)\./;
const TEST_HELPER_NAME = /^((test|spec)s?[-_.]?(utils?|helpers?|support|setup)|setup[-_.]?tests?)\./i;
const TEST_DIRECTORY =
  /^([Tt]ests?|__(tests?|snapshots|mocks|fixtures)__|test[-_]?(data|utils?|helpers?|support|suite|fixtures|d)|(unit|integration|e2e|functional|acceptance)[-_]?[Tt]ests?|.+\.Tests?)$/;
const TEST_DIRECTORY_OUTSIDE_SOURCE = /^(specs?|e2e|cypress|goldens?|.+[-_]tests|tests?[-_].+)$/;
const TEST_DIRECTORY_AT_ROOT = /^(t|testing|fixtures|snapshots)\//;
const JVM_TEST_SOURCES = /(^|\/)src\/(it|\w+Test)\//;
const JVM_PRODUCT_SOURCES = /(^|\/)src\/main\/(java|kotlin|scala|groovy|resources)\//;
const RUBY_PRODUCT_SOURCES = /^lib\/.*\.rb$/;
const SAMPLE_DIRECTORY = /(^|\/)(_*fixtures?_*|test[-_]?data)\//;
const SOURCE_DIRECTORY = /^(src|source|lib|app|pkg|internal|cmd|bin|exe|libexec|dist|docs?|api|examples?)$/;
const TOOLING_DIRECTORY = /^(scripts?|tools?|tooling|hack|dev|build-aux)$/;
const CHECK_DIRECTORY =
  /^(\.?ci|\.github|\.circleci|\.buildkite|\.husky|\.githooks|checks?|qa|verify|acceptance|smoke)$/;
const CHECK_WORD =
  /^((run|self|unit|smoke|type)?(tests?|checks?)|specs?|rspec|verify|gate|lint|ci|smoke|e2e|asserts?|assertions|acceptance|regress(ion)?)\d*$/;
const HELPER_WORD = /^(helpers?|lib|common|utils?|support|harness|setup|env)$/;
const ENTRY_POINT = /^(main|cli|app|index|server|manage|build|compile|generate|gen|setup|install|configure)$/;
const SCRIPT_NAME = /^[^.]+$|\.(sh|bash|zsh|[cm]?[jt]sx?|py|rb|pl|php|lua|awk|go|rs|java|kt|c|cc|cpp)$/;

function directoriesOf(path: string): string[] {
  return path.split('/').slice(0, -1);
}

function wordsOf(path: string): string[] {
  const stem = nameOf(path).replace(/(?<=.)\.\w+$/, '');
  return stem
    .split(/[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])/)
    .filter(Boolean)
    .map((word) => word.toLowerCase());
}

/** Named as runners expect a test's source to be, so that no product file has such a name. */
export function isNamedAsTest(path: string): boolean {
  const name = nameOf(path);
  return TEST_NAMES.some((pattern) => pattern.test(name));
}

function isInTestDirectory(path: string): boolean {
  if (JVM_PRODUCT_SOURCES.test(path) && !/(^|\/)tests?\/.*src\/main\//.test(path)) return false;
  if (RUBY_PRODUCT_SOURCES.test(path)) return false;
  if (TEST_DIRECTORY_AT_ROOT.test(path) || JVM_TEST_SOURCES.test(path)) return true;
  const directories = directoriesOf(path);
  const source = directories.findIndex((name) => SOURCE_DIRECTORY.test(name));
  return directories.some(
    (name, depth) => TEST_DIRECTORY.test(name) || (source === -1 && depth < 3 && isOuterTestDirectory(name, depth)),
  );
}

/** `packages/test-runner` is a package; `test-integration` and `packages/a/spec` hold tests. */
function isOuterTestDirectory(name: string, depth: number): boolean {
  return TEST_DIRECTORY_OUTSIDE_SOURCE.test(name) && (depth === 0 || !/^tests?[-_]/.test(name));
}

/** A test, or its helper or data, by name or place alone. */
export function isTestFile(path: string): boolean {
  if (isNamedAsTest(path) || isInTestDirectory(path)) return true;
  const name = nameOf(path);
  if (TEST_DATA_NAME.test(name) || TEST_HELPER_NAME.test(name)) return true;
  return /^tests?\.\w+$/.test(path) && isScript(path);
}

/** A name that tests and products both use, such as `ab-test.js` or `lib/spec.rb`: the content decides. */
export function mayBeTest(path: string): boolean {
  if (!isScript(path) || JVM_PRODUCT_SOURCES.test(path)) return false;
  return DOUBTFUL_TEST_NAME.test(nameOf(path)) || /(^|\/)specs?\//.test(path);
}

/** Part of a sample project that a test works on, where a manifest or configuration is only data. */
export function isSample(path: string): boolean {
  return SAMPLE_DIRECTORY.test(path);
}

/** Whether a command has this path for a word. `test` alone is a runner's verb. */
export function namesPath(command: string, path: string): boolean {
  const words = command.split(/[\s'"=:;&|()]+/).filter((word) => word !== 'test');
  return words.some((word) => word.replace(/^\.\/|\/$/g, '') === path);
}

export function isScript(path: string): boolean {
  return SCRIPT_NAME.test(nameOf(path));
}

export function isInProductSource(path: string): boolean {
  const first = directoriesOf(path).find((name) =>
    [SOURCE_DIRECTORY, TOOLING_DIRECTORY, CHECK_DIRECTORY].some((kind) => kind.test(name)),
  );
  return first !== undefined && SOURCE_DIRECTORY.test(first);
}

/** `scripts/` and the like. Further down, `tools/` is as likely to be a part of the product. */
export function isInTooling(path: string): boolean {
  const directories = directoriesOf(path);
  return !isInProductSource(path) && (TOOLING_DIRECTORY.test(directories[0] ?? '') || directories.includes('scripts'));
}

/** Where a project keeps its checks, as against a package such as `mylinter/checks/`. */
export function isAmongChecks(path: string): boolean {
  return isInTooling(path) || CHECK_DIRECTORY.test(directoriesOf(path)[0] ?? '');
}

/** For a script that a check executes. In the product's source `check.js` is a check and `spell-check.js` is not. */
export function looksLikeCheck(path: string): boolean {
  if (isTestFile(path)) return true;
  const words = wordsOf(path);
  if (isInProductSource(path)) return CHECK_WORD.test((words[0] === 'run' ? words[1] : words[0]) ?? '');
  return words.some((word) => CHECK_WORD.test(word)) || directoriesOf(path).some((name) => CHECK_DIRECTORY.test(name));
}

export function looksLikeHelper(path: string): boolean {
  return [...wordsOf(path), nameOf(directoryOf(path))].some((word) => HELPER_WORD.test(word));
}

export function looksLikeProduct(path: string): boolean {
  return (
    isInProductSource(path) || (!isInTooling(path) && ENTRY_POINT.test(wordsOf(path)[0] ?? '')) || isBuildStep(path)
  );
}

function isBuildStep(path: string): boolean {
  return /^(build|compile|generate|gen)$/.test(wordsOf(path)[0] ?? '');
}

const TEST_CODE = [
  /(from|require\(|import)[ \t]*['"](node:test|vitest|@jest\/globals|mocha|chai|ava|tape?|uvu|bun:test)['"]/,
  /^[ \t]*(describe|it|test|suite)(\.\w+)?[ \t]*\([ \t]*['"`]/m,
  /^[ \t]*(RSpec\.describe|describe)[ \t]+\S.*\bdo\b|< (Minitest::Test|Test::Unit)|^[ \t]*@test /m,
  /^[ \t]*class \w+\((\w+\.)*\w*TestCase\)|^(async )?def test_?\w*\(|^[ \t]*@(Test|ParameterizedTest|pytest\.)/m,
  /^(assert[ .(]|expect\()/m,
];

/** Whether source code declares tests, or asserts at its top level. */
export function hasTests(source: string): boolean {
  return TEST_CODE.some((pattern) => pattern.test(source));
}
