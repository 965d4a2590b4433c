import type { Snapshot } from '../workspace/git/snapshot.ts';
import { baseResult } from './base-result.ts';
import { type CheckFileEdits, findEdits } from './check-file-edits.ts';
import { type CheckResult, failedOutsideTests } from './check-result.ts';
import { KEEP_GOING } from './checks.ts';
import { type Comparison, compareWithBase } from './compare.ts';
import { passedByExit } from './disarm/early-exits.ts';
import { findDisarmed } from './disarm/find-disarmed.ts';
import type { Submission } from './submission.ts';
import { isolatesFiles, runBaseTests } from './tests/base-tests.ts';
import { findTestChanges } from './tests/changes.ts';
import type { EditedCheck } from './tests/edit-rules.ts';
import { except, type Test } from './tests/outcomes.ts';
import { beginProving, changedTestFiles, confirmFixed, findProving } from './tests/proof.ts';
import { earlyVerifier, reachesOutside, type Verifier } from './verifier.ts';

/** How many tests are tried for being disarmed when none is fixed or proves the work. */
const SAMPLE_SIZE = 10;

/** The tests that show a change, after every doubt about them has been tried. */
export interface TestProof {
  fixed: Test[];
  proving: Test[];
  didNotLoad: Test[];
  /** They failed without the change only some of the time. */
  flaky: Test[];
  /** They passed on the result, and failed there on a second look. */
  flakyOnResult: Test[];
  disarmed: Test[];
}

/**
 * Runs one command on the base, on the result, and on the result with the base's tests, as many at once as may be.
 * With `untilJudged`, it also begins the work's tests on the base, which end at that signal if nobody has waited for them.
 */
export async function runOnAllTrees(
  verifier: Verifier,
  submissions: readonly Submission[],
  tree: Snapshot,
  command: string,
  untilJudged?: AbortSignal,
): Promise<EditedCheck> {
  const comparing = compareWithBase(verifier, tree, command);
  const withBaseTests = async (
    base: CheckResult,
  ): Promise<[CheckFileEdits, Awaited<ReturnType<typeof runBaseTests>>]> => {
    const isRead = async (): Promise<boolean> =>
      base.tests.report !== undefined || (await comparing).result.tests.report !== undefined;
    // Where the base failed outside its tests there are no names to go by, so the check's files are chosen strictly.
    const testsAreRead = !failedOutsideTests(base) && (await isRead());
    const edits = await findEdits(verifier, submissions, tree, { command, testsAreRead });
    // A service that comes up between the two would look like the work, so there the result has to pass first.
    if (untilJudged && base.tests.isWhole && !base.withheld && !reachesOutside(verifier)) {
      // Whoever needs this run asks for it again, and then gets its error too.
      beginProving(earlyVerifier(verifier, untilJudged), tree, command, base.tests, edits).catch(() => {});
    }
    return [
      edits,
      (await isRead()) && !base.withheld ? await runBaseTests(verifier, tree, command, base, edits) : undefined,
    ];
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

/** Of a sample of the passing tests, those that cannot fail on the result although they can on the base. */
async function newlyDisarmed(
  { verifier, comparison: { command, result } }: EditedCheck,
  tree: Snapshot,
): Promise<Test[]> {
  const { disarmed } = await findDisarmed(verifier, tree, command, result.tests.with('passed').slice(0, SAMPLE_SIZE));
  if (disarmed.length === 0) return [];
  const unplaced = disarmed.map((test) => ({ ...test, line: undefined }));
  return except(disarmed, (await findDisarmed(verifier, verifier.history.base, command, unplaced)).disarmed);
}

export async function findTestProof(check: EditedCheck, tree: Snapshot): Promise<TestProof> {
  const { verifier, comparison } = check;
  const { command, base, result } = comparison;
  if (!result.tests.report)
    return { fixed: [], proving: [], didNotLoad: [], flaky: [], flakyOnResult: [], disarmed: [] };
  const [fixed, proving] = await Promise.all([confirmFixed(check, tree), findProving(check, tree)]);
  const failed = except(proving.tests, proving.didNotLoad);
  const control = needsControlRun(comparison, check, failed)
    ? { only: [...(changedTestFiles(check) ?? []), ...fixed.tests.map(({ file, name }) => ({ file, name }))] }
    : undefined;
  const shown = [...fixed.tests, ...proving.tests];
  const { unspoiled, disarmed } = await findDisarmed(verifier, tree, command, shown, control);
  const failsAlone = control ? failed.filter((test) => unspoiled?.status(test) !== 'passed') : [];
  // A test that fails when few others run may only need its neighbours. The whole suite tells.
  const inDoubt = shown.filter((test) => unspoiled?.status(test) === 'failed');
  const again =
    inDoubt.length > 0 ? await verifier.checks.result(tree, command, { ...KEEP_GOING, freshFor: 'doubt' }) : undefined;
  const flakyOnResult = inDoubt.filter((test) => again?.tests.status(test) !== 'passed');
  // With no test to name, an exit code or a review may still carry the work, and must not do so over assertions that are dead.
  const restsOnTheSuite =
    shown.length === 0 && (verifier.hasReviewer || (base.state === 'failed' && !base.tests.hasFailures));
  const areWholePrograms = result.tests.report.runners.includes('ctest');
  const endedEarly = areWholePrograms ? await passedByExit(verifier, tree, command, result.tests.with('passed')) : [];
  return {
    fixed: except(fixed.tests, flakyOnResult),
    proving: except(proving.tests, failsAlone, flakyOnResult),
    didNotLoad: [...fixed.didNotLoad, ...proving.didNotLoad],
    flaky: [...fixed.flaky, ...proving.flaky],
    flakyOnResult,
    disarmed: [...endedEarly, ...(restsOnTheSuite ? await newlyDisarmed(check, tree) : disarmed)],
  };
}
