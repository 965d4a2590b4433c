import { gistOf } from '../jobs/job.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { type CheckResult, failedOutsideTests, lacking } from './check-result.ts';
import { KEEP_GOING } from './checks.ts';
import { byName, filesOf, type Test, TestOutcomes } from './tests/outcomes.ts';
import { reachesOutside, type Verifier } from './verifier.ts';
import { neededByBase } from './withheld.ts';

/** A failure on the base that is older than this when the result is checked is looked at once more. */
const SAME_MOMENT_MS = 1000;
/** The same for a pass, even where nothing outside the tree can be reached. */
const LONG_AGO_MS = 10 * 60_000;

/** A check on the base. One that fails runs twice, back to back. */
export function baseResult(verifier: Verifier, command: string, freshFor?: string): Promise<CheckResult> {
  const { checks, history } = verifier;
  return checks.once(`base ${freshFor} ${command}`, async () => {
    const base = await checks.result(history.base, command, { again: 'if_failed', freshFor });
    if (base.state === 'failed' && base.tests.report && !base.tests.hasFailures) {
      // No test is named as the cause, so it may be our reading of them.
      const untouched = await checks.result(history.base, command, { unread: true, freshFor });
      if (untouched.state === 'passed' && base.tests.isWhole) {
        checks.stopReading(command);
        return untouched;
      }
    }
    return lacking(base, await neededByBase(verifier, command, base, false));
  });
}

/** How often a test that can run alone has to fail before its failure is proof. */
export const ROUNDS = 5;

/** Runs these tests on the base by themselves, while `result` is judged, and again for as long as they fail. */
export async function aloneOnBase(
  { checks, history }: Verifier,
  command: string,
  tests: readonly Test[],
  result: Snapshot,
): Promise<TestOutcomes> {
  // In a fixed order, so that all who ask for the same tests share the run.
  const only = byName(tests.toSorted((a, b) => (a.key < b.key ? -1 : 1)));
  const options = { ...KEEP_GOING, only, rounds: ROUNDS, freshFor: result.tree };
  const [{ reports }] = await checks.runs(history.base, command, options);
  return TestOutcomes.ofRounds(reports);
}

/**
 * The base as it is while `result` is checked. What failed some time ago may pass by now, because the user has started
 * a service or installed a tool. That would give proof, or an excuse, to work that has earned neither.
 */
export async function currentBaseResult(verifier: Verifier, command: string, result: Snapshot): Promise<CheckResult> {
  const { checks, history } = verifier;
  const startedAt = Date.now();
  const base = await baseResult(verifier, command);
  if (verifier.isEarly || base.state !== 'failed' || startedAt - base.endedAt < SAME_MOMENT_MS) return base;
  const freshFor = result.tree;
  if (!base.tests.hasFailures || !base.restPassed) {
    const now = await checks.result(history.base, command, { ...KEEP_GOING, freshFor });
    if (!now.restPassed && !base.tests.with('failed').some((test) => now.tests.status(test) === 'passed')) return base;
    return base.tests.hasFailures ? baseResult(verifier, command, freshFor) : { ...base, state: 'flaky' };
  }
  const failed = base.tests.with('failed');
  if (base.tests.unloaded.length === 0) {
    // Tests that the work fixes have to run alone on the base anyway, and that run answers here too.
    const { tests: onResult } = await checks.result(result, command);
    const areAllFixed = failed.every((test) => onResult.status(test) === 'passed');
    const alone = areAllFixed ? await aloneOnBase(verifier, command, failed, result) : undefined;
    // A test that now fails in other words may only miss the tests before it.
    const failsTheSame = (test: Test): boolean =>
      alone?.status(test) === 'failed' && gistOf(alone.get(test)?.message) === gistOf(test.message);
    if (failed.every(failsTheSame)) return base;
  }
  const only = filesOf([...failed, ...base.tests.unloaded]);
  const { tests: now } = await checks.result(history.base, command, { ...KEEP_GOING, only, freshFor });
  const failsAsBefore =
    failed.every((test) => now.status(test) === 'failed') &&
    base.tests.unloaded.every(({ file }) => now.failedToLoad(file));
  return failsAsBefore ? base : baseResult(verifier, command, freshFor);
}

/** Whether a run fails in some way that is not the failure of a test which the base ran. Those get their own second look. */
function failsInNewWays(base: CheckResult, result: CheckResult): boolean {
  const { tests, state } = result;
  const isNew = (test: Test): boolean => !base.tests.hasRun(test);
  if (tests.with('failed').some(isNew) || tests.unloaded.some(({ file }) => !base.tests.failedToLoad(file)))
    return true;
  return state !== 'passed' && base.restPassed && (failedOutsideTests(result) || !tests.isWhole);
}

/** Before work is blamed for a failure that names no test, the base has to pass once more. A service may have gone down. */
export async function confirmedBase(
  verifier: Verifier,
  command: string,
  base: CheckResult,
  result: CheckResult,
  tree: Snapshot,
): Promise<CheckResult> {
  // Much may have changed on this machine since another run checked the base.
  if (base.isReused && failsInNewWays(base, result)) return baseResult(verifier, command, 'doubt');
  const mayHaveChanged = reachesOutside(verifier) || Date.now() - base.endedAt > LONG_AGO_MS;
  if (!mayHaveChanged || !base.restPassed || result.state !== 'failed' || !failedOutsideTests(result)) return base;
  const now = await verifier.checks.result(verifier.history.base, command, {
    ...KEEP_GOING,
    freshFor: `after ${tree.tree}`,
  });
  return now.restPassed || now.state === 'error'
    ? base
    : { ...base, state: 'flaky', restPassed: false, tail: now.tail };
}

/** Those of these tests, which passed on the base once, that do not when they run there twice more. */
export async function unreliableOnBase(
  { checks, history }: Verifier,
  command: string,
  tests: readonly Test[],
): Promise<Test[]> {
  if (tests.length === 0) return [];
  const twice = { ...KEEP_GOING, again: 'always' as const, freshFor: 'doubt' };
  const alone = (await checks.result(history.base, command, { ...twice, only: filesOf(tests) })).tests;
  const flaky = tests.filter((test) => alone.status(test) === 'flaky');
  // One that never passes alone may only need the tests before it.
  const doubtful = tests.filter((test) => alone.status(test) !== 'passed' && alone.status(test) !== 'flaky');
  if (doubtful.length === 0) return flaky;
  const together = (await checks.result(history.base, command, twice)).tests;
  // A base that could not run this time says nothing against any test.
  if (!together.isWhole) return flaky;
  return [...flaky, ...doubtful.filter((test) => together.status(test) !== 'passed')];
}

/** Tests that were found, and not named by the user, may not be the way that the project is tested at all. */
export function canRun({ state, tests }: CheckResult): boolean {
  return state === 'passed' || (state !== 'error' && tests.ran().length > 0);
}
