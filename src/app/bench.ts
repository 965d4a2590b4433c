import type { Entry } from '../journal/events.ts';
import { rivalSettings } from '../plan/rivals.ts';
import type { Status } from '../status/schema.ts';
import { FakError, usageError } from '../support/errors.ts';
import { type ArmName, type Comparison, compare, type Sample } from './comparison.ts';
import type { LaunchRequest } from './launch-request.ts';
import type { Observer } from './observer.ts';
import { runTask } from './run.ts';

export interface BenchObserver extends Observer {
  /** Called before anything is spent. The cost is at the user's highest price, and 0 without prices. */
  onWorstCase(worst: { runs: number; tokens: number; cost: number }): void;
  onRunStart(arm: ArmName, repeat: number): void;
  onRunEnd(status: Status): void;
}

/** Runs a task solo and as a fleet, or with its rivals, `repeats` times each, from one base. Each way is an arm. No branch is made. */
export async function bench(request: LaunchRequest, repeats: number, observer: BenchObserver): Promise<Comparison> {
  const { best_of } = request.settings;
  if (!request.plan.resolved.dag && !best_of)
    throw usageError('With one worker there is no fleet to compare. Raise --max-workers.');
  const { max_tokens, prices = {} } = request.settings;
  const highestPrice = Math.max(0, ...Object.values(prices).flatMap(({ input, output }) => [input, output]));
  const tokens = 2 * repeats * max_tokens;
  observer.onWorstCase({ runs: 2 * repeats, tokens, cost: (tokens * highestPrice) / 1e6 });

  // Among rivals that are named, the first one stands for a single agent.
  const oneAgent = { ...rivalSettings(request.settings, 1), solo: true };
  const samples: Record<ArmName, Sample[]> = { single: [], fleet: [] };
  let { base } = request.settings;
  const onEntry = (entry: Entry): void => {
    if (entry.type === 'launched') base = entry.base.commit;
  };
  for (let repeat = 1; repeat <= repeats; repeat++) {
    // The order alternates, because whichever goes second finds the caches warm.
    const arms: ArmName[] = repeat % 2 ? ['single', 'fleet'] : ['fleet', 'single'];
    for (const arm of arms) {
      observer.onRunStart(arm, repeat);
      const settings = { ...(arm === 'single' ? oneAgent : { ...request.settings, solo: Boolean(best_of) }), base };
      const status = await runTask({ ...request, settings, publishes: false, onEntry }, observer);
      // The cap and the deadline are part of the comparison. Any other stop says nothing about either arm.
      if (status.stopped && status.stopped !== 'token_cap' && status.stopped !== 'deadline') {
        throw new FakError(`The comparison ends here, since ${status.run_id} stopped. ${status.outcome.reason}`);
      }
      observer.onRunEnd(status);
      samples[arm].push({ ...status, verified: status.outcome.verdict === 'verified' });
    }
  }
  return compare(samples, best_of);
}
