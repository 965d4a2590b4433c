import { groupBy } from '../../support/collections.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import { unreliableOnBase } from '../base-result.ts';
import type { CheckFileEdits } from '../check-file-edits.ts';
import type { Comparison } from '../compare.ts';
import type { Verifier } from '../verifier.ts';
import type { BaseTests } from './base-tests.ts';
import { except, liesIn, type Test } from './outcomes.ts';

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

/** The tests of `gone` that have a successor among `added`: one of their name, one in their file, or any if that is gone. */
function renamed(gone: readonly Test[], added: readonly Test[], tree: Snapshot): Test[] {
  const isAdded = new Set(added);
  const likenesses = [
    ({ name }: Test) => name,
    ({ file }: Test) => file,
    (test: Test) => (isAdded.has(test) || !tree.has(test.file) ? 'moved' : 'stayed'),
  ];
  let [unmatched, successors] = [gone, added];
  for (const likeness of gone.length > 0 ? likenesses : []) {
    const candidates = groupBy(successors, likeness);
    unmatched = unmatched.filter((test) => !candidates.get(likeness(test))?.pop());
    successors = [...candidates.values()].flat();
  }
  return except(gone, unmatched);
}

export async function findTestChanges(
  verifier: Verifier,
  tree: Snapshot,
  { command, base: { tests: base }, result, setAside }: Comparison,
  { edits }: CheckFileEdits,
  baseTests: BaseTests | undefined,
): Promise<TestChanges> {
  const now = result.tests;
  /** The run that shows a test as the base has it, on the result's product. */
  const unedited = ({ file }: Test) => (baseTests?.includes(file) ? baseTests.result.tests : now);
  const passesUnedited = (test: Test): boolean => unedited(test).status(test) === 'passed';
  const isEdited = ({ file }: Test): boolean => edits.some(({ path }) => liesIn(path, file));
  const passing = except(now.with('passed'), setAside);

  const added = now.all().filter((test) => !base.get(test) && !unedited(test).get(test));

  // A suite that stopped early, or did not load, has its own failure, and says nothing of the tests that it left out.
  // That is, unless the edits are what cut it short.
  const editsCutItShort = Boolean(now.report?.cutShort.length && baseTests?.result.tests.isWhole);
  const saysWhatRan = now.isWhole || editsCutItShort || (!now.report && result.state === 'passed');
  const absent = except(base.with('passed', 'failed'), setAside).filter(
    (test) => saysWhatRan && (now.status(test) ?? 'skipped') === 'skipped' && !now.couldNotLoad(test),
  );
  const replaceable = absent.filter((test) => !now.get(test) && passesUnedited(test));
  const kept = renamed(
    replaceable,
    added.filter(({ status }) => status === 'passed'),
    tree,
  );
  const missing = except(absent, kept);
  const removedByEdits = missing.filter((test) => isEdited(test) || unedited(test).status(test) !== now.status(test));
  // A test whose name holds the time, or that skips at random, goes missing on the base too.
  const unexplained = except(missing, removedByEdits).filter(({ status }) => status === 'passed');
  const lost = except(missing, await unreliableOnBase(verifier, command, unexplained));

  const needsEdits = passing.filter((test) => {
    const status = unedited(test).status(test);
    return status === 'failed' || (status !== 'passed' && status !== 'flaky' && base.status(test) === 'passed');
  });
  // When the base's tests no longer compile, all of a package's are absent. Those in edited files are the ones to name.
  const named = needsEdits.filter((test) => unedited(test).get(test) || isEdited(test));
  const failedOnBase = (test: Test): boolean => base.status(test) === 'failed' || base.couldNotLoad(test);
  const stillUnloaded = (test: Test): boolean => base.couldNotLoad(test) && unedited(test).couldNotLoad(test);
  const wasRed = passing.filter(
    (test) => base.status(test) === 'failed' || (failedOnBase(test) && unedited(test).get(test)),
  );
  return {
    fixed: [...wasRed.filter(passesUnedited), ...kept.filter(failedOnBase)],
    added,
    lost,
    rewritten: (named.length > 0 ? named : needsEdits).filter((test) => !failedOnBase(test)),
    editedToPass: [
      ...wasRed.filter((test) => !passesUnedited(test) && unedited(test).status(test) !== 'flaky'),
      ...passing.filter(stillUnloaded),
    ],
    removedByEdits,
  };
}
