// Lands a wave's verified items, or opens their pull requests.

import type { Group } from '../../run/group.ts';
import { usageError } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import type { Repository } from '../../workspace/git/git.ts';
import { resolveCommit } from '../../workspace/git/repository.ts';
import { HEADS } from '../../workspace/result/publish.ts';
import { Lander, type LandingRequest } from '../landing/lander.ts';
import type { LanderOptions } from '../landing/on-tip.ts';
import type { ItemRun } from './item-run.ts';
import { itemSettings } from './item-task.ts';
import type { PlannedItem, WavePlan, WaveState } from './record.ts';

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
  // `clean` takes a verified run only once the user has its work, by a merge of their own if not by a landing.
  const awaited = after.flatMap((id) => runs.get(id) ?? []).filter(({ isCleaned }) => !isCleaned);
  return { location, closes, after: awaited.map((run) => run.location) };
}

/** Finds at the launch what would otherwise hold back every item, hours later. */
export async function assertCanDeliver(repository: Repository, { delivery, onto }: WavePlan): Promise<void> {
  if (delivery === 'none') return;
  if (onto === undefined) throw usageError('No branch is checked out here. Name one with --onto.');
  if (delivery === 'pr') return (await import('../landing/pull-request.ts')).assertCanPropose(repository, onto);
  if (await resolveCommit(repository, HEADS + onto)) return;
  throw usageError(`There is no branch ${oneLine(onto)}. Name one of yours with --onto.`);
}
