import { posix } from 'node:path';
import type { TestOptions } from '../../runners/report.ts';
import type { Change } from '../../workspace/git/change.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import { aloneOnBase, ROUNDS } from '../base-result.ts';
import {
  baseWith,
  type CheckFileEdit,
  type CheckFileEdits,
  editsAndAddedTests,
  pathsOf,
  resultWithout,
} from '../check-file-edits.ts';
import { isNamedAsTest, isTestFile, namesPath } from '../check-files/names.ts';
import { KEEP_GOING, type RunOptions } from '../checks.ts';
import { lackedPackages } from '../dependency-files.ts';
import type { Verifier } from '../verifier.ts';
import { withChangedLines } from './changed-lines.ts';
import type { EditedCheck } from './edit-rules.ts';
import { byName, except, filesOf, keysOf, type Test, TestOutcomes } from './outcomes.ts';

/** Tests that fail without the change, every time. */
export interface FailingWithout {
  /** With the line at which each failed, where that is a line of the result's file. */
  tests: Test[];
  /** Those of them that did not get as far as an assertion. */
  didNotLoad: Test[];
  /** Others, which failed only some of the time. */
  flaky: Test[];
}

const NONE: FailingWithout = { tests: [], didNotLoad: [], flaky: [] };

/** The fixed tests have failed twice in the whole suite. They now run alone, at the time of the verdict. */
export async function confirmFixed(
  { verifier, comparison, changes }: EditedCheck,
  tree: Snapshot,
): Promise<FailingWithout> {
  const { checks, history } = verifier;
  const { command, base } = comparison;
  const didNotLoad = changes.fixed.filter((test) => base.tests.couldNotLoad(test));
  const failed = except(changes.fixed, didNotLoad);
  if (failed.length === 0) return { ...NONE, tests: didNotLoad, didNotLoad };
  const alone = await aloneOnBase(verifier, command, failed, tree);
  let flaky = failed.filter((test) => alone.status(test) === 'passed' || alone.status(test) === 'flaky');

  // A fault that only shows after other tests passes alone every time, and fails in the suite every time.
  const mayNeedOthers = flaky.filter((test) => alone.status(test) === 'passed');
  if (mayNeedOthers.length > 0) {
    const twice: RunOptions = { ...KEEP_GOING, again: 'always', freshFor: tree.tree };
    const again = (await checks.result(history.base, command, { ...twice, only: byName(mayNeedOthers) })).tests;
    const neverFails = mayNeedOthers.filter((test) => again.status(test) === 'passed');
    const suite = neverFails.length > 0 ? (await checks.result(history.base, command, twice)).tests : undefined;
    flaky = except(
      flaky,
      neverFails.filter((test) => suite?.status(test) === 'failed'),
    );
  }
  const withLine = (test: Test): Test =>
    tree.entry(test.file) === history.base.entry(test.file)
      ? { ...test, failedAt: base.tests.get(test)?.failedAt }
      : test;
  return { tests: except(changes.fixed, flaky).map(withLine), didNotLoad, flaky };
}

/** The changed files among `testFiles`, and those of `more` tests. Undefined if the work may have changed any test. */
function filesToTry(edits: CheckFileEdits, testFiles: ReadonlySet<string>, more: Test[] = []): TestOptions['only'] {
  const paths = pathsOf(editsAndAddedTests(edits));
  const changesSharedFile = pathsOf(edits.edits).some((path) => !testFiles.has(path) && isTestFile(path));
  const changed = paths.filter((path) => testFiles.has(path)).map((file) => ({ file }));
  const only = filesOf([...changed, ...more]);
  return changesSharedFile || only.length === 0 ? undefined : only;
}

/** The files of the tests that the work may have added or changed. Undefined if that may be any. */
export function changedTestFiles({ comparison, edits, changes }: EditedCheck): TestOptions['only'] {
  const testFiles = comparison.result.tests.files();
  return filesToTry(edits, testFiles, [...changes.added, ...changes.rewritten, ...changes.editedToPass]);
}

const provingOptions = (tree: Snapshot, only: TestOptions['only']): RunOptions => ({
  ...KEEP_GOING,
  only,
  rounds: ROUNDS,
  freshFor: tree.tree,
});

/**
 * Begins the run that `findProving` will ask for, beside the result's own. The result's report is not there yet, so a new
 * file is taken to hold tests if it is named like one or lies among some. A wrong guess only wastes this run.
 */
export async function beginProving(
  { checks, history }: Verifier,
  tree: Snapshot,
  command: string,
  base: TestOutcomes,
  edits: CheckFileEdits,
): Promise<void> {
  const kindOf = (path: string): string => `${posix.dirname(path)}/*${posix.extname(path)}`;
  const known = [...base.files()];
  const kinds = new Set(known.map(kindOf));
  const added = pathsOf(edits.addedTests).filter((path) => isNamedAsTest(path) || kinds.has(kindOf(path)));
  const variant = await baseWith(history, tree, editsAndAddedTests(edits));
  if (variant.tree === history.base.tree || variant.tree === tree.tree) return;
  await checks.runs(variant, command, provingOptions(tree, filesToTry(edits, new Set([...known, ...added]))));
}

/** Edits to the tests themselves, and not to the scripts and settings that start them. CMake's list of tests is both. */
function testEdits({ comparison, edits }: EditedCheck): CheckFileEdit[] {
  const testFiles = comparison.result.tests.files();
  const startsTests = (path: string): boolean => /\.(ba)?sh$/.test(path) || namesPath(comparison.command, path);
  return editsAndAddedTests(edits).filter(
    ({ path }) => testFiles.has(path) || (isTestFile(path) && !startsTests(path)) || path.endsWith('CMakeLists.txt'),
  );
}

/**
 * Whether the work's product, with its tests, gets as far as a test runner under the base's scripts and settings. If
 * not, those settings may be all that stops the tests on the base, as a linter does after a change of style.
 */
async function startsUnderBaseSettings(check: EditedCheck, tree: Snapshot, carried: CheckFileEdit[]): Promise<boolean> {
  const { checks, history } = check.verifier;
  const leftBehind = check.edits.edits.filter((edit) => !carried.includes(edit));
  if (leftBehind.length === 0) return true;
  const variant = await resultWithout(history, tree, leftBehind);
  return (await checks.result(variant, check.comparison.command, KEEP_GOING)).tests.report !== undefined;
}

/** How the work's tests are tried on the base. */
interface ProvingTrial {
  /** The tests that run. Undefined for all. */
  only: TestOptions['only'];
  /** The changes to check files that the base gets. By default, all. */
  carried?: CheckFileEdit[];
  /** The changes to dependencies that it gets. */
  packages?: Change[];
}

/** Runs the work's own tests on the base's product. */
export async function findProving(check: EditedCheck, tree: Snapshot, trial: ProvingTrial): Promise<FailingWithout> {
  const { only, carried = editsAndAddedTests(check.edits), packages = [] } = trial;
  const { verifier, comparison, changes } = check;
  const { checks, history } = verifier;
  const { command, base, result, setAside } = comparison;
  const variant = await history.withChanges(await baseWith(history, tree, carried), packages);
  if (variant.tree === history.base.tree || variant.tree === tree.tree) return NONE;

  const options = provingOptions(tree, only);
  const [first] = await checks.runs(variant, command, options);
  const once = new TestOutcomes(first.reports.slice(0, 1));
  // A test that only lacks the work's new package says nothing of the work's code, so the base gets the package too.
  const lacked = packages.length === 0 ? await lackedPackages(history, tree, first) : [];
  if (lacked.length > 0) return findProving(check, tree, { ...trial, packages: lacked });
  const nothingRan = once.all().length === 0 && first.state !== 'passed';
  // A changed script or setting may lean on the product too, and that says nothing of any test.
  if (nothingRan && testEdits(check).length < carried.length)
    return findProving(check, tree, { ...trial, carried: testEdits(check) });
  // No runner started, as when the tests do not compile. That counts only if the base's own do.
  const failedBeforeRunner =
    first.state === 'failed' && !once.report && (base.restPassed || base.tests.report !== undefined);
  if (!once.hasFailures && !failedBeforeRunner) return NONE;
  if (failedBeforeRunner && !(await startsUnderBaseSettings(check, tree, carried))) return NONE;
  const [second] =
    first.reports.length > 1 ? [] : await checks.runs(variant, command, { ...options, rounds: undefined });
  const rounds = [...first.reports, ...(second?.reports ?? [])];
  const all = TestOutcomes.ofRounds(rounds);
  const twice = new TestOutcomes(rounds.slice(1, 2));

  const candidates = except(result.tests.with('passed'), setAside, changes.fixed);
  const isChanged = keysOf([...changes.added, ...changes.rewritten, ...changes.editedToPass]);
  const failed = candidates.filter(
    (test) =>
      all.status(test) === 'failed' &&
      twice.status(test) === 'failed' &&
      (base.tests.status(test) !== 'failed' || isChanged.has(test.key)),
  );
  const unloaded = candidates.filter((test) =>
    failedBeforeRunner
      ? second?.state === 'failed' && !twice.report
      : once.couldNotLoad(test) && twice.couldNotLoad(test),
  );
  // One bad import takes a whole file along, so only the tests that the work wrote count.
  const rewrittenLines = keysOf(await withChangedLines(history, tree, unloaded, { onlyBody: true }));
  const didNotLoad = unloaded.filter(({ key }) => isChanged.has(key) || rewrittenLines.has(key));
  return {
    tests: [...failed.map((test) => ({ ...test, failedAt: once.get(test)?.failedAt })), ...didNotLoad],
    didNotLoad,
    flaky: candidates.filter((test) => all.status(test) === 'flaky'),
  };
}
