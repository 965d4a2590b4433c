import type { Snapshot } from '../workspace/git/snapshot.ts';
import { baseResult } from './base-result.ts';
import { type CheckFileEdits, findEdits } from './check-file-edits.ts';
import type { CheckResult } from './check-result.ts';
import { type Comparison, compareWithBase } from './compare.ts';
import { findDisarmed } from './disarm/find-disarmed.ts';
import type { Submission } from './submission.ts';
import { isolatesFiles, runBaseTests } from './tests/base-tests.ts';
import { findTestChanges } from './tests/changes.ts';
import type { EditedCheck } from './tests/edit-rules.ts';
import { except, type Test } from './tests/outcomes.ts';
import { changedTestFiles, confirmFixed, findProving } from './tests/proof.ts';
import type { Verifier } from './verifier.ts';

/** How many tests are tried for being disarmed when the base could not say which ones matter. */
const SAMPLE_SIZE = 50;

/** The tests that show a change, after every doubt about them has been tried. */
export interface TestProof {
  fixed: Test[];
  proving: Test[];
  didNotLoad: Test[];
  flaky: Test[];
  disarmed: Test[];
}

/** Runs one command on the base, on the result, and on the result with the base's tests, as many at once as may be. */
export async function runOnAllTrees(
  verifier: Verifier,
  submissions: readonly Submission[],
  tree: Snapshot,
  command: string,
): Promise<EditedCheck> {
  const comparing = compareWithBase(verifier, tree, command);
  const withBaseTests = async (
    base: CheckResult,
  ): Promise<[CheckFileEdits, Awaited<ReturnType<typeof runBaseTests>>]> => {
    const isRead = base.tests.report !== undefined || (await comparing).result.tests.report !== undefined;
    // A base that failed before any test ran has no names to go by, so its check files are chosen strictly.
    const testsAreRead = isRead && (base.tests.report !== undefined || base.restPassed);
    const edits = await findEdits(verifier, submissions, tree, { command, testsAreRead });
    return [edits, isRead && !base.withheld ? await runBaseTests(verifier, tree, command, base, edits) : undefined];
  };
  const [comparison, [edits, baseTests]] = await Promise.all([
    comparing,
    baseResult(verifier, command).then(withBaseTests),
  ]);
  const changes = await findTestChanges(verifier, tree, comparison, edits, baseTests);
  return { verifier, submissions, comparison, edits, changes };
}

/** In a shared process, a test that failed with only its own file may have missed the others, and not the change. */
function needsControlRun({ result }: Comparison, check: EditedCheck, failed: readonly Test[]): boolean {
  return failed.length > 0 && !isolatesFiles(result.tests) && changedTestFiles(check) !== undefined;
}

export async function findTestProof(check: EditedCheck, tree: Snapshot): Promise<TestProof> {
  const { verifier, comparison } = check;
  const { command, base, result } = comparison;
  if (!result.tests.report) return { fixed: [], proving: [], didNotLoad: [], flaky: [], disarmed: [] };
  const [fixed, proving] = await Promise.all([confirmFixed(check, tree), findProving(check, tree)]);
  const failed = except(proving.tests, proving.didNotLoad);
  const control = needsControlRun(comparison, check, failed)
    ? { only: [...(changedTestFiles(check) ?? []), ...fixed.tests.map(({ file, name }) => ({ file, name }))] }
    : undefined;
  const sample =
    base.state === 'failed' && !base.tests.hasFailures ? result.tests.with('passed').slice(0, SAMPLE_SIZE) : [];
  const inQuestion = [...fixed.tests, ...proving.tests, ...except(sample, proving.tests)];
  const { unspoiled, disarmed } = await findDisarmed(verifier, tree, command, inQuestion, control);
  const failsAlone = control ? failed.filter((test) => unspoiled?.status(test) !== 'passed') : [];
  return {
    fixed: fixed.tests,
    proving: except(proving.tests, failsAlone),
    didNotLoad: [...fixed.didNotLoad, ...proving.didNotLoad],
    flaky: [...fixed.flaky, ...proving.flaky],
    disarmed,
  };
}
