import type { Group } from '../../run/group.ts';
import { Stop } from '../../support/stop.ts';
import { listed } from '../../support/text.ts';
import { newFailure } from './baseline.ts';
import { combine } from './combine.ts';
import type { ItemRun } from './item-run.ts';
import type { PlannedItem, WaveState } from './record.ts';

/** The commit that an item starts from, which is unset for the wave's own base. Or why it cannot start. */
export type ItemBase = { commit?: string } | { reason: string; tail?: string };

const ADVICE = '`land` reconciles them, and `resume` then starts from there.';

/** Finds each item's base. Items with the same dependencies share one, which is made and checked once. */
export class ItemBases {
  readonly #group: Group;
  readonly #state: WaveState;
  readonly #known = new Map<string, Promise<ItemBase>>();

  constructor(group: Group, state: WaveState) {
    this.#group = group;
    this.#state = state;
  }

  async of({ after, from }: PlannedItem, runs: ReadonlyMap<string, ItemRun>): Promise<ItemBase> {
    // What has landed is reconciled and checked already.
    const haveLanded = after.every((id) => runs.get(id)?.landed);
    const commitOf = (run?: ItemRun) => (haveLanded ? run?.landed : run?.result)?.commit;
    const needed = [from, ...after.map((id) => commitOf(runs.get(id)))];
    const commits = [...new Set(needed.filter((commit) => commit !== undefined))];
    if (commits.length === 0) return {};
    const key = commits.toSorted().join();
    const base = this.#known.get(key) ?? this.#combine(listed(from ? [...after, 'an earlier wave'] : after), commits);
    this.#known.set(key, base);
    return base;
  }

  async #combine(names: string, commits: string[]): Promise<ItemBase> {
    const { repository, record, stopper } = this.#group;
    const combined = await combine(repository, commits, {
      author: record.author,
      message: `Merge the work of ${names}`,
    });
    const subject = `The work of ${names}, which it depends on,`;
    if ('conflicts' in combined) return { reason: `${subject} conflicts in ${listed(combined.conflicts)}. ${ADVICE}` };
    if (!combined.isMerge) return combined;
    try {
      const failure = await newFailure(this.#group, this.#state, {
        commit: combined.commit,
        of: commits.toSorted().join(),
      });
      if (!failure) return combined;
      return { reason: `${subject} does not hold together: ${failure.what}. ${ADVICE}`, tail: failure.tail };
    } catch (error) {
      if (stopper.stop || !(error instanceof Stop)) throw error;
      return { reason: `${subject} cannot be checked together. ${error.message}`, tail: error.tail };
    }
  }
}
