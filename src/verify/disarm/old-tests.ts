import type { Snapshot } from '../../workspace/git/snapshot.ts';
import { editsAndAddedTests, resultWithout } from '../check-file-edits.ts';
import type { EditedCheck } from '../tests/edit-rules.ts';
import { except, type Test } from '../tests/outcomes.ts';
import { findDisarmed } from './find-disarmed.ts';

const withoutLines = (test: Test): Test => ({ ...test, line: undefined, failedAt: undefined });

function withBaseTests({ verifier, edits }: EditedCheck, tree: Snapshot): Promise<Snapshot> {
  return resultWithout(verifier.history, tree, editsAndAddedTests(edits));
}

/** Of these tests, those that cannot fail on `tree` although they can on the base. */
export async function newlyDisarmed(check: EditedCheck, tree: Snapshot, tests: readonly Test[]): Promise<Test[]> {
  const { verifier, comparison } = check;
  const { disarmed } = await findDisarmed(verifier, tree, comparison.command, tests);
  if (disarmed.length === 0) return [];
  const onBase = await findDisarmed(verifier, verifier.history.base, comparison.command, disarmed.map(withoutLines));
  return except(disarmed, onBase.disarmed);
}

/** Tries every test that passed on the base, as the base has it. That takes two more runs of the whole suite. */
export async function disarmedOldTests(check: EditedCheck, tree: Snapshot): Promise<Test[]> {
  return newlyDisarmed(check, await withBaseTests(check, tree), check.comparison.base.tests.with('passed'));
}

/** A test is fixed as the base has it. If its file was edited, the result may lack the very assertion that is disarmed. */
export async function disarmedBehindEdits(check: EditedCheck, tree: Snapshot, fixed: readonly Test[]): Promise<Test[]> {
  const { verifier, comparison, edits } = check;
  const edited = new Set(editsAndAddedTests(edits).map(({ path }) => path));
  const asOnBase = fixed
    .filter(({ file }) => edited.has(file))
    .map((test) => comparison.base.tests.get(test) ?? withoutLines(test));
  if (asOnBase.length === 0) return [];
  return (await findDisarmed(verifier, await withBaseTests(check, tree), comparison.command, asOnBase)).disarmed;
}
