import type { CheckRuns } from '../jobs/job.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { confirmedBase, currentBaseResult, unreliableOnBase } from './base-result.ts';
import { type CheckResult, isGreen, lacking, resultOf } from './check-result.ts';
import { KEEP_GOING } from './checks.ts';
import { explainFailures } from './tests/failure-text.ts';
import { except, keysOf, type Test, type TestOutcomes } from './tests/outcomes.ts';
import type { Verifier } from './verifier.ts';
import { neededByBoth } from './withheld.ts';

/** One check on the base and on the result. */
export interface Comparison {
  command: string;
  base: CheckResult;
  result: CheckResult;
  /** Tests that give two answers on the base. They prove nothing and blame nobody. */
  setAside: Test[];
  /** Whether a run on any tree is at least as good as the base's. */
  keepsUp: (run: CheckResult) => boolean;
  /** The failures of a run that the base does not have. */
  newFailures: (tests: TestOutcomes) => { tests: Test[]; unloaded: TestOutcomes['unloaded'] };
  /** It fails, but only in tests that fail on the base too, and all that comes after its runners passes. */
  onlyOldFailures: boolean;
  /** It exits 0 over failing tests, which it did not on the base. */
  hidesFailures: boolean;
}

async function resultRuns(
  verifier: Verifier,
  result: Snapshot,
  command: string,
  base: Promise<CheckResult>,
): Promise<CheckRuns> {
  const [first] = await verifier.checks.runs(result, command);
  const once = resultOf([first]);
  if (isGreen(once)) return [first];
  // A second run confirms a new failure. It also shows what a failing test had kept from running.
  const isWorthRepeating = (first.state === 'failed' && once.tests.hasFailures) || (await base).restPassed;
  return isWorthRepeating ? [first, ...(await verifier.checks.runs(result, command, KEEP_GOING))] : [first];
}

/** The state that a check has once its tests are weighed against the base's. */
function weighedState(
  base: CheckResult,
  result: CheckResult,
  setAside: readonly Test[],
  hasNewFailures: boolean,
): CheckResult['state'] {
  if (result.state === 'error') return 'error';
  if (base.state === 'flaky' && !base.restPassed && result.state === 'failed' && !hasNewFailures) return 'flaky';
  // An exit code of 0 over failing tests is believed only if the base has it too, as with `npm test || true`.
  if (hasNewFailures || (result.tests.hasFailures && base.state !== 'passed')) return 'failed';
  const flaky = result.tests.with('flaky');
  if (except(flaky, setAside).length > 0) return 'flaky';
  return result.state === 'flaky' && flaky.length > 0 ? 'failed' : result.state;
}

export async function compareWithBase(verifier: Verifier, tree: Snapshot, command: string): Promise<Comparison> {
  const onBase = currentBaseResult(verifier, command, tree);
  const [earlierBase, runs] = await Promise.all([onBase, resultRuns(verifier, tree, command, onBase)]);
  const unweighed = resultOf(runs);
  const base = await confirmedBase(verifier, command, earlierBase, unweighed, tree);
  const { tests } = unweighed;

  const suspects = tests.with('failed', 'flaky').filter((test) => base.tests.status(test) === 'passed');
  // These failed on the base, so they are no worse than they were.
  const passOnlySometimes = tests.with('flaky').filter((test) => base.tests.status(test) === 'failed');
  const setAside = [...base.tests.with('flaky'), ...(await unreliableOnBase(verifier, command, suspects))];
  const tolerated = keysOf([...setAside, ...base.tests.with('failed')]);
  // A base that failed before any test ran, as in its build, has no passing test to keep.
  const hasBaseline = base.restPassed || base.tests.report !== undefined;
  const newFailures: Comparison['newFailures'] = (run) => ({
    tests: run
      .with('failed')
      .filter((test) => hasBaseline && !tolerated.has(test.key) && !base.tests.couldNotLoad(test)),
    unloaded: run.unloaded.filter(({ file }) => hasBaseline && !base.tests.failedToLoad(file)),
  });
  const hasNewFailures = (run: TestOutcomes): boolean =>
    Object.values(newFailures(run)).some((list) => list.length > 0);
  const keepsUp = (run: CheckResult): boolean => {
    const isExplainedByTests = run.tests.hasFailures && !run.tests.canKeepGoing;
    const endsEarly = base.tests.isWhole && Boolean(run.tests.report?.cutShort.length);
    return !hasNewFailures(run.tests) && !endsEarly && (run.restPassed || !base.restPassed || isExplainedByTests);
  };

  const state = weighedState(base, unweighed, [...setAside, ...passOnlySometimes], hasNewFailures(tests));
  // What is newly broken is explained first.
  const result = { ...unweighed, state, ...explainFailures(newFailures(tests), tests.report?.cutShort.join('\n')) };
  const onlyOldFailures =
    state === 'failed' && hasBaseline && result.restPassed && tests.isWhole && !hasNewFailures(tests);
  const hidesFailures = unweighed.state === 'passed' && state === 'failed';
  const comparison = { command, base, result, setAside, keepsUp, newFailures, onlyOldFailures, hidesFailures };
  const bothFail = [base, result].every((each) => each.state === 'failed' || each.state === 'error');
  const withheld = base.withheld ?? (bothFail ? await neededByBoth(verifier, comparison) : []);
  if (withheld.length === 0) return comparison;
  return {
    ...comparison,
    base: lacking(base, withheld),
    result: lacking(result, withheld),
    onlyOldFailures: false,
    hidesFailures: false,
  };
}
