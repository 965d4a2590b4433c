import type { CheckRuns } from '../jobs/job.ts';
import type { Withheld } from '../support/withheld.ts';
import type { CheckState, Failures } from './records.ts';
import { explainFailures } from './tests/failure-text.ts';
import { TestOutcomes } from './tests/outcomes.ts';

/** What one or two runs of a check on one tree come to. A second run goes on after failing tests. */
export interface CheckResult {
  state: CheckState;
  log_path: string;
  /** The tests that failed and why, or else the short end of its output. */
  tail: string;
  failures?: Failures;
  endedAt: number;
  /** Of the first run. */
  tookMs: number;
  /** It was made for another run, perhaps days ago. */
  isReused: boolean;
  tests: TestOutcomes;
  /** The last run exited 0. After `keepGoing`, that means that all but the tests passed. */
  restPassed: boolean;
  /** It asked git what had changed, so its answer may depend on what is committed. */
  listsChanges: boolean;
  /** What it needs and the sandbox keeps out. Its state is then `error`. */
  withheld?: Withheld[];
}

export function resultOf(runs: CheckRuns): CheckResult {
  const [first] = runs;
  const last = runs.at(-1) ?? first;
  const tests = new TestOutcomes(runs.flatMap(({ reports }) => reports.slice(0, 1)));
  // Where a test failed every time, the second exit code is of our making and no second answer.
  const gaveTwoAnswers = first.state !== last.state && !tests.hasFailures;
  const restPassed = last.state === 'passed';
  const restFailedToo = runs.length > 1 && !restPassed && tests.canKeepGoing;
  const failed = { tests: tests.with('failed', 'flaky'), unloaded: tests.unloaded };
  return {
    state: gaveTwoAnswers ? 'flaky' : first.state,
    log_path: last.log_path,
    ...(explainFailures(failed, restFailedToo ? last.tail : '') ?? { tail: first.tail || last.tail }),
    endedAt: last.ended_at,
    tookMs: first.took_ms ?? 0,
    isReused: first.reused ?? false,
    tests,
    restPassed,
    listsChanges: first.lists_changes ?? false,
  };
}

/** It exited 0, and its report agrees. */
export const isGreen = ({ state, tests }: CheckResult): boolean => state === 'passed' && !tests.hasFailures;

/** A check that lacks something shows nothing, whatever it did. */
export function lacking(result: CheckResult, withheld: Withheld[] | undefined): CheckResult {
  return withheld?.length ? { ...result, state: 'error', withheld } : result;
}

/** Something failed that is no named test, such as a build or a linter. */
export const failedOutsideTests = ({ restPassed, tests }: CheckResult): boolean =>
  !restPassed && (!tests.hasFailures || tests.canKeepGoing);
