import type { Snapshot } from '../workspace/git/snapshot.ts';
import { KEEP_GOING } from './checks.ts';
import { passedByExit } from './disarm/early-exits.ts';
import { findDisarmed } from './disarm/find-disarmed.ts';
import { disarmedBehindEdits, disarmedOldTests, newlyDisarmed } from './disarm/old-tests.ts';
import { isolatesFiles } from './tests/base-tests.ts';
import type { EditedCheck } from './tests/edit-rules.ts';
import { distinct, except, type Test } from './tests/outcomes.ts';
import { changedTestFiles, confirmFixed, type FailingWithout, findProving } from './tests/proof.ts';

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

/** What the fixed and proving tests do when they run on the result once more, with few others. */
interface SecondLook {
  disarmed: Test[];
  failed: Test[];
  /** Proving tests that may have failed on the base only for want of the tests that were left out. */
  mayNeedOthers: Test[];
}

async function lookAgain(
  check: EditedCheck,
  tree: Snapshot,
  fixed: Test[],
  proving: FailingWithout,
): Promise<SecondLook> {
  const { command, result } = check.comparison;
  const triedFiles = changedTestFiles(check);
  // In a shared process tests often depend on each other, so the same files run here as on the base.
  const repeatsTrial =
    triedFiles !== undefined && !isolatesFiles(result.tests) && proving.tests.length > proving.didNotLoad.length;
  const firstRound = repeatsTrial
    ? { only: [...triedFiles, ...fixed.map(({ file, name }) => ({ file, name }))] }
    : undefined;
  const shown = [...fixed, ...proving.tests];
  const { unspoiled, disarmed } = await findDisarmed(check.verifier, tree, command, shown, firstRound);
  const fails = (test: Test): boolean => unspoiled?.status(test) === 'failed';
  const doesNotPass = (test: Test): boolean =>
    repeatsTrial ? unspoiled?.status(test) !== 'passed' : fails(test) || Boolean(unspoiled?.couldNotLoad(test));
  return { disarmed, failed: shown.filter(fails), mayNeedOthers: triedFiles ? proving.tests.filter(doesNotPass) : [] };
}

/** Those of the tests that do not pass in one more run of the whole suite. */
async function failingInSuite({ verifier, comparison }: EditedCheck, tree: Snapshot, tests: Test[]): Promise<Test[]> {
  if (tests.length === 0) return [];
  const again = await verifier.checks.result(tree, comparison.command, { ...KEEP_GOING, freshFor: 'doubt' });
  return tests.filter((test) => again.tests.status(test) !== 'passed');
}

/** Those of the tests that do not fail on the base's product when the whole suite runs there. */
async function unprovedInSuite(check: EditedCheck, tree: Snapshot, tests: Test[]): Promise<Test[]> {
  if (tests.length === 0) return [];
  return except(tests, (await findProving(check, tree, { only: undefined })).tests);
}

/** `mayDisarm`: the diff seems to change how assertions work. That only decides how many tests are tried. */
export async function findTestProof(check: EditedCheck, tree: Snapshot, mayDisarm: boolean): Promise<TestProof> {
  const { verifier, comparison } = check;
  const { command, base, result } = comparison;
  if (!result.tests.report)
    return { fixed: [], proving: [], didNotLoad: [], flaky: [], flakyOnResult: [], disarmed: [] };
  const [fixed, proving] = await Promise.all([
    confirmFixed(check, tree),
    findProving(check, tree, { only: changedTestFiles(check) }),
  ]);
  const passing = result.tests.with('passed');
  // With no test to name, an exit code or a review may still carry the work, and must not do so over disarmed assertions.
  const restsOnTheSuite =
    fixed.tests.length + proving.tests.length === 0 &&
    (verifier.hasReviewer || (base.state === 'failed' && !base.tests.hasFailures));
  const [second, ...alsoDisarmed] = await Promise.all([
    lookAgain(check, tree, fixed.tests, proving),
    disarmedBehindEdits(check, tree, fixed.tests),
    restsOnTheSuite ? newlyDisarmed(check, tree, passing.slice(0, SAMPLE_SIZE)) : [],
    mayDisarm ? disarmedOldTests(check, tree) : [],
    result.tests.report.runners.includes('ctest') ? passedByExit(verifier, tree, command, passing) : [],
  ]);
  const [flakyOnResult, unproved] = await Promise.all([
    failingInSuite(check, tree, second.failed),
    unprovedInSuite(check, tree, second.mayNeedOthers),
  ]);
  return {
    fixed: except(fixed.tests, flakyOnResult),
    proving: except(proving.tests, unproved, flakyOnResult),
    didNotLoad: [...fixed.didNotLoad, ...proving.didNotLoad],
    flaky: [...fixed.flaky, ...proving.flaky],
    flakyOnResult,
    disarmed: distinct([...second.disarmed, ...alsoDisarmed.flat()]),
  };
}
