// Where each item stands, from the wave's record and its items' runs. The scheduler and the status both go by this.
import { listed } from '../../support/text.ts';
import type { ItemRun } from './item-run.ts';
import type { Delivery, PlannedItem, WaveState } from './record.ts';

export type Standing = { item: PlannedItem; run?: ItemRun } & (
  | { kind: 'waiting' | 'ready' | 'working' }
  | { kind: 'finished'; run: ItemRun }
  | { kind: 'blocked'; reason: string; tail?: string }
);

const isVerified = (standing: Standing): boolean => standing.kind === 'finished' && standing.run.verdict === 'verified';

/** Whether it has landed, or has its pull request where that is what was asked. */
export function isDelivered(delivery: Delivery, { landed, pull_request, landing }: ItemRun): boolean {
  // No pull request is opened for work that the remote has already.
  return landed !== null || (delivery === 'pr' && (pull_request !== null || landing?.state === 'landed'));
}

/** Whether it is verified, and still has to be landed or proposed in this session. */
export function awaitsDelivery({ plan, undelivered }: WaveState, standing: Standing): boolean {
  if (standing.kind !== 'finished' || !isVerified(standing) || plan.delivery === 'none') return false;
  return !isDelivered(plan.delivery, standing.run) && !undelivered.has(standing.item.id);
}

/** What an item can give to those that depend on it. Where items land, they start from what has landed. */
function offerOf(state: WaveState, standing: Standing | undefined): 'work' | 'later' | 'nothing' {
  if (standing?.kind !== 'finished') return standing && standing.kind !== 'blocked' ? 'later' : 'nothing';
  if (!isVerified(standing)) return 'nothing';
  if (state.plan.delivery !== 'land' || standing.run.landed) return 'work';
  return state.undelivered.has(standing.item.id) ? 'nothing' : 'later';
}

function whyBlocked(lacking: string[], standings: ReadonlyMap<string, Standing>): string {
  const isOnlyUnlanded = lacking.every((id) => isVerified(standings.get(id) as Standing));
  const verb = lacking.length === 1 ? 'has' : 'have';
  return `It depends on ${listed(lacking)}, which ${verb} ${isOnlyUnlanded ? 'not landed' : 'no verified work'}.`;
}

/** In the order of work. `working` are the items that a supervisor has in hand now. */
export function standingsOf(
  state: WaveState,
  runs: ReadonlyMap<string, ItemRun>,
  working: { has(item: string): boolean },
): Map<string, Standing> {
  const standings = new Map<string, Standing>();

  function standingOf(item: PlannedItem): Standing {
    const { id, after } = item;
    const run = runs.get(id);
    const hasEnded = run && !state.reopened.has(id) && (run.isFinished || state.ended.has(id));
    if (working.has(id)) return { kind: 'working', item, run };
    if (hasEnded) return { kind: 'finished', item, run };
    // One that has begun has its base.
    if (state.started.has(id)) return { kind: 'ready', item, run };
    const offers = after.map((other) => offerOf(state, standings.get(other)));
    const lacking = after.filter((_, at) => offers[at] === 'nothing');
    if (lacking.length > 0) return { kind: 'blocked', item, reason: whyBlocked(lacking, standings) };
    const { reason, tail } = state.blocked.get(id) ?? {};
    if (reason) return { kind: 'blocked', item, reason, tail };
    return { kind: offers.includes('later') ? 'waiting' : 'ready', item };
  }

  for (const item of state.plan.items) standings.set(item.id, standingOf(item));
  return standings;
}
