import type { Spend } from '../../gateway/spend.ts';
import type { GroupRecord } from '../../journal/group.ts';
import { type RunLocation, stepFor } from '../../journal/layout.ts';
import { higherCap } from '../../status/outcome.ts';
import type { Status } from '../../status/schema.ts';
import type { NextStep, StepOptions } from '../../support/next-step.ts';
import { listed, plural } from '../../support/text.ts';
import { remedyFor } from '../../support/withheld.ts';
import type { ItemRun } from './item-run.ts';
import type { Stopping, WaveState } from './record.ts';
import { type ItemStatus, Need, type WaveOutcome } from './schema.ts';
import { isDelivered } from './standing.ts';

/** All that a wave's status is made from. */
export interface WaveFacts {
  location: RunLocation;
  state: WaveState;
  group: GroupRecord;
  runs: ReadonlyMap<string, ItemRun>;
  /** By item, what each of its runs has spent. */
  spends: ReadonlyMap<string, Spend[]>;
  isRunning: boolean;
  isAltered: boolean;
}

/** The items that need the user, the most pressing first. */
export function needingUser(items: readonly ItemStatus[]): ItemStatus[] {
  return Need.options.flatMap((need) => items.filter(({ needs }) => needs === need));
}

function remedyOf({ cause, withheld = [] }: Stopping, { max_tokens, counted_tokens }: Status['budget']): StepOptions {
  if (cause === 'token_cap') return { 'max-tokens': higherCap(Math.max(max_tokens, counted_tokens)) };
  return cause === 'quota' ? { 'wait-for-quota': true } : remedyFor(withheld);
}

/** Such as "2 of 3 items are verified, and 1 has landed on main." */
function tally(
  { state: { plan }, runs }: WaveFacts,
  items: readonly ItemStatus[],
): { sentence: string; isWhole: boolean } {
  const verified = items.filter(({ verdict }) => verdict === 'verified');
  const delivered = verified.filter(({ id }) => isDelivered(plan.delivery, runs.get(id) as ItemRun));
  const all = items.length === 1 ? 'The item is' : `All ${plural(items.length, 'item')} are`;
  const some = `${verified.length} of ${plural(items.length, 'item')} ${verified.length === 1 ? 'is' : 'are'}`;
  const count = `${delivered.length} ${delivered.length === 1 ? 'has' : 'have'}`;
  const onto = delivered[0]?.landed?.onto ?? plan.onto;
  const fate = plan.delivery === 'pr' ? `${count} a pull request` : `${count} landed${onto ? ` on ${onto}` : ''}`;
  const tellsFate = delivered.length > 0 || (plan.delivery !== 'none' && verified.length > 0);
  return {
    sentence: `${verified.length === items.length ? all : some} verified${tellsFate ? `, and ${fate}` : ''}.`,
    isWhole: (plan.delivery === 'none' ? verified : delivered).length === items.length,
  };
}

function nextAfterEnd({ location, state, runs }: WaveFacts, items: readonly ItemStatus[]): NextStep {
  const { delivery } = state.plan;
  const isUndelivered = ({ id, verdict, needs, pull_request }: ItemStatus): boolean =>
    verdict === 'verified' &&
    needs !== 'not_delivered' &&
    !pull_request &&
    !isDelivered(delivery, runs.get(id) as ItemRun);
  const canDeliver = items.some(isUndelivered);
  // The user has mended or landed an item since, and what waited for it can go on.
  const canStart = (item: ItemStatus): boolean =>
    item.state === 'queued' || (item.state === 'blocked' && item.after.every((id) => runs.get(id)?.landed));
  const canGoOn = items.some(canStart) || (canDeliver && delivery !== 'none');
  if (canGoOn) return stepFor(location, 'resume');
  const pressing = needingUser(items).find(
    ({ next, verdict, needs }) => next && (verdict !== 'verified' || needs === 'not_delivered'),
  );
  return pressing?.next ?? stepFor(location, canDeliver ? 'land' : 'report');
}

export function outcomeOf(facts: WaveFacts, items: readonly ItemStatus[], budget: Status['budget']): WaveOutcome {
  const { location, state, isRunning, isAltered } = facts;
  const { sentence, isWhole } = tally(facts, items);
  const unverified = (reason: string, next: NextStep): WaveOutcome => ({ verdict: 'unverified', reason, next });
  const stop = state.ending?.stop;
  if (isAltered)
    return unverified("The wave's record was altered, so nothing in it can be relied on.", { action: 'list' });
  if (isRunning) return unverified(`The wave is still going. ${sentence}`, stepFor(location, 'wait'));
  if (!state.ending)
    return unverified(`The supervisor died before the wave ended. ${sentence}`, stepFor(location, 'resume'));
  if (stop) return unverified(`${stop.detail} ${sentence}`, stepFor(location, 'resume', remedyOf(stop, budget)));

  const open = items.filter(({ verdict }) => verdict !== 'verified');
  const rest = listed(open.map(({ id, state, stopped, verdict }) => `${id} (${stopped ?? verdict ?? state})`));
  return {
    verdict: isWhole ? 'verified' : open.length < items.length ? 'partial' : 'refuted',
    reason: rest ? `${sentence} Not verified: ${rest}.` : sentence,
    next: nextAfterEnd(facts, items),
  };
}
