// Lands a wave's verified items, or opens their pull requests.
import type { Group } from '../group.ts';
import { Lander, type LanderOptions, type LandingRequest } from '../landing/lander.ts';
import type { ItemRun } from './item-run.ts';
import { itemSettings } from './item-task.ts';
import type { PlannedItem, WaveState } from './record.ts';

export function openLander(group: Group, state: WaveState, flags: Pick<LanderOptions, 'onto' | 'pr'>): Lander {
  return new Lander(group.repository, {
    ...flags,
    group,
    signal: group.stopper.signal,
    // A worker that mends a conflict is paid from its item's share as it is now.
    correct: ({ branch }) => ({ ...itemSettings(group.settings, state), branch }),
  });
}

export function landingRequest(
  { after, closes }: PlannedItem,
  { location }: ItemRun,
  runs: ReadonlyMap<string, ItemRun>,
): LandingRequest {
  return { location, closes, after: after.flatMap((id) => runs.get(id)?.location ?? []) };
}
