import type { History } from '../../workspace/git/history.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import { unreliableOnBase } from '../base-result.ts';
import { type CheckFileEdits, editsAndAddedTests } from '../check-file-edits.ts';
import { isNamedAsTest } from '../check-files/names.ts';
import type { Comparison } from '../compare.ts';
import type { Verifier } from '../verifier.ts';
import type { BaseTests } from './base-tests.ts';
import { withChangedLines } from './changed-lines.ts';
import { except, liesIn, type Test, type TestOutcomes } from './outcomes.ts';
import { renamed, withSimilarTitle } from './successors.ts';

/** What became of a check's tests between the base and the result. */
export interface TestChanges {
  fixed: Test[];
  added: Test[];
  lost: Test[];
  rewritten: Test[];
  /** Failed on the base, and pass now only because they were edited. */
  editedToPass: Test[];
  /** Of `lost`, those that the work's changes to check files took away. The product hides the others. */
  removedByEdits: Test[];
}

/** The tests that the base has: those that it ran, and those that it did not get to and that run on the result's product. */
function testsOfBase(base: TestOutcomes, baseTests: BaseTests | undefined): Test[] {
  const ranLater = baseTests?.tests.with('passed', 'failed') ?? [];
  const unreached = ranLater.filter((test) => !base.get(test) && (!base.isWhole || base.couldNotLoad(test)));
  const asOnBase = (test: Test): Test => (base.couldNotLoad(test) ? { ...test, status: 'failed' } : test);
  return [...base.with('passed', 'failed'), ...unreached.map(asOnBase)];
}

/**
 * A file that did not load on the base gave no names there. A test of it that the work's product skips would have failed
 * with the others. One that skips itself may always have.
 */
function skippedByProduct(tree: Snapshot, edits: CheckFileEdits, base: TestOutcomes, unedited: TestOutcomes): Test[] {
  const product = new Set(tree.changesFromBase().map(({ path }) => path));
  for (const { path } of editsAndAddedTests(edits)) product.delete(path);
  return unedited
    .with('skipped')
    .filter((test) => test.skippedIn !== undefined && product.has(test.skippedIn) && base.couldNotLoad(test))
    .map((test) => ({ ...test, status: 'failed' }));
}

/** Test files that did not load on the base, and of which no test runs now. Each stands for the tests that it had. */
function vanishedFiles({ base: tree }: History, base: TestOutcomes, now: TestOutcomes, known: readonly Test[]): Test[] {
  const withTests = new Set([...now.ran(), ...known].map(({ file }) => file));
  return base.unloaded
    .filter(({ file }) => tree.entry(file) && isNamedAsTest(file) && !withTests.has(file) && !now.failedToLoad(file))
    .map(({ file }) => ({ file, name: '(all its tests)', key: file, status: 'failed' }));
}

/** The runs in which a test's fate is looked up. */
interface Runs {
  base: TestOutcomes;
  now: TestOutcomes;
  /** The run that shows a test as the base has it, on the result's product. */
  unedited: (test: Test) => TestOutcomes;
}

/** Sorts the base's tests that no longer run into those with a successor among `added`, and the rest. */
function findAbsent({ now, unedited }: Runs, tree: Snapshot, expected: readonly Test[], added: readonly Test[]) {
  const absent = expected.filter((test) => !now.hasRun(test) && !now.couldNotLoad(test));
  const gone = absent.filter((test) => !now.get(test));
  const stillPassing = gone.filter((test) => unedited(test).status(test) === 'passed');
  const broken = gone.filter((test) => test.status === 'passed' && unedited(test).status(test) === 'failed');
  const successors = added.filter(({ status }) => status === 'passed');
  const [onlyRenamed, otherSuccessors] = renamed(stillPassing, successors, tree);
  const renamedAndRewritten = withSimilarTitle(broken, otherSuccessors);
  return { onlyRenamed, renamedAndRewritten, withoutSuccessor: except(absent, onlyRenamed, renamedAndRewritten) };
}

/** Whether a test that is missing from the result fares otherwise with the base's check files. */
function isRemovedByEdits({ now, unedited }: Runs, test: Test): boolean {
  const tests = unedited(test);
  return tests !== now && (tests.status(test) !== now.status(test) || !tests.isWhole || tests.couldNotLoad(test));
}

const failedOn = (base: TestOutcomes, test: Test): boolean => base.status(test) === 'failed' || base.couldNotLoad(test);

/** Those of the `passing` tests that pass only because they were edited. */
async function findEdited(
  history: History,
  tree: Snapshot,
  { base, unedited }: Runs,
  { edits }: CheckFileEdits,
  passing: readonly Test[],
): Promise<Pick<TestChanges, 'rewritten' | 'editedToPass'>> {
  const failsUnedited = passing.filter((test) => ['failed', 'skipped'].includes(unedited(test).status(test) ?? ''));
  // When one of the base's tests no longer compiles, the others are absent with it. So their own lines have to tell.
  const unknown = passing.filter((test) => !unedited(test).get(test) && base.hasRun(test));
  const inEditedFiles = unknown.filter(({ file }) => edits.some(({ path }) => liesIn(path, file)));
  const withOtherLines = await withChangedLines(history, tree, inEditedFiles);
  const suspects = [withOtherLines, inEditedFiles, unknown].find((tests) => tests.length > 0) ?? [];

  // To turn on a test that was skipped is no rewrite.
  const wasSkipped = (test: Test): boolean =>
    base.status(test) === 'skipped' || (unedited(test).status(test) === 'skipped' && base.status(test) !== 'passed');
  const editedToPass = [
    ...[...failsUnedited, ...withOtherLines]
      .filter((test) => failedOn(base, test))
      .filter((test) => unedited(test).status(test) !== 'skipped' || base.get(test)),
    ...passing.filter((test) => base.couldNotLoad(test) && unedited(test).couldNotLoad(test)),
  ];
  const rewritten = [...failsUnedited.filter((test) => !wasSkipped(test)), ...suspects];
  return { rewritten: except(rewritten, editedToPass), editedToPass };
}

export async function findTestChanges(
  verifier: Verifier,
  tree: Snapshot,
  { command, base: { tests: base }, result, setAside }: Comparison,
  edits: CheckFileEdits,
  baseTests: BaseTests | undefined,
): Promise<TestChanges> {
  const { history } = verifier;
  const now = result.tests;
  const unedited: Runs['unedited'] = ({ file }) => (baseTests?.includes(file) ? baseTests.tests : now);
  const runs = { base, now, unedited };
  const added = now.all().filter((test) => !base.get(test) && !unedited(test).get(test));

  // A suite that stopped early has a failure of its own, and says nothing of the tests that it left out.
  const editsCutItShort = Boolean(now.report?.cutShort.length && baseTests?.tests.isWhole);
  const saysWhatRan = now.isWhole || editsCutItShort || (!now.report && result.state === 'passed');
  const ofBase = [...testsOfBase(base, baseTests), ...skippedByProduct(tree, edits, base, baseTests?.tests ?? now)];
  const expected = saysWhatRan ? except(ofBase, setAside) : [];
  const { onlyRenamed, renamedAndRewritten, withoutSuccessor } = findAbsent(runs, tree, expected, added);
  const missing = [...withoutSuccessor, ...(saysWhatRan ? vanishedFiles(history, base, now, expected) : [])];
  const removedByEdits = missing.filter((test) => isRemovedByEdits(runs, test));
  // A test whose name holds the time, or that skips at random, goes missing on the base too.
  const unexplained = except(missing, removedByEdits).filter(({ status }) => status === 'passed');
  const lost = except(missing, await unreliableOnBase(verifier, command, unexplained));

  const passing = except(now.with('passed'), setAside);
  const { rewritten, editedToPass } = await findEdited(history, tree, runs, edits, passing);
  const fixed = [
    ...passing.filter((test) => failedOn(base, test) && unedited(test).status(test) === 'passed'),
    ...onlyRenamed.filter(({ status }) => status === 'failed'),
  ];
  return { fixed, added, lost, rewritten: [...rewritten, ...renamedAndRewritten], editedToPass, removedByEdits };
}
