import { statSync } from 'node:fs';
import { Spend } from '../../gateway/spend.ts';
import { groupIsRunning, memberIds, readGroup } from '../../journal/group.ts';
import { journalPath, type RunLocation } from '../../journal/layout.ts';
import { readRun, statusOf } from '../../status/read.ts';
import { groupBy } from '../../support/collections.ts';
import { unlessMissing } from '../../support/errors.ts';
import type { Repository } from '../../workspace/git/git.ts';
import { refTips } from '../../workspace/result/publish.ts';
import { type ItemRun, itemRunOf } from './item-run.ts';
import { itemRun, readWave, type WaveState } from './record.ts';
import type { WaveStatus } from './schema.ts';
import { waveStatus } from './status.ts';

interface Member {
  journalBytes: number;
  run: ItemRun;
  item: string;
  spend: Spend;
}

const sizeOf = (run: RunLocation): number | undefined => unlessMissing(() => statSync(journalPath(run)).size);

/** Reads a wave as it is on disk now. A run that has ended is read again only when its journal has grown. */
export class WaveReader {
  readonly #location: RunLocation;
  readonly #members = new Map<string, Member>();

  constructor(location: RunLocation) {
    this.#location = location;
  }

  /** `repository` is asked whether each result is still on its ref. Without one, that is assumed. */
  async status(repository?: Repository): Promise<WaveStatus> {
    const location = this.#location;
    // In this order, since a supervisor lets go only after its last line.
    const hasSupervisor = groupIsRunning(location);
    const { state, integrity } = readWave(location);
    const runs = await this.runs(state, repository);
    const spends = groupBy(this.#members.values(), ({ item }) => item);
    return waveStatus({
      location,
      state,
      runs,
      group: readGroup(location),
      spends: new Map([...spends].map(([item, members]) => [item, members.map(({ spend }) => spend)])),
      isRunning: hasSupervisor && !state.ending,
      isAltered: integrity === 'altered',
    });
  }

  /** The run of each item that has one. */
  async runs(state: WaveState, repository?: Repository): Promise<Map<string, ItemRun>> {
    const { home } = this.#location;
    this.#forgetChanged();
    for (const id of memberIds(this.#location)) if (!this.#members.has(id)) await this.#read({ home, id });
    const tips = repository && (await refTips(repository, 'refs/heads', 'refs/fak/*/result'));
    const runs = new Map<string, ItemRun>();
    for (const { id } of state.plan.items) {
      const run = this.#members.get(itemRun(this.#location, state, id)?.id ?? '')?.run;
      if (!run) continue;
      const { location, result } = run;
      const hasMoved = result && (tips?.get(result.ref) ?? result.commit) !== result.commit;
      runs.set(id, hasMoved ? itemRunOf(location, await statusOf(location, readRun(location), repository)) : run);
    }
    return runs;
  }

  /** The runs of one item are forgotten together, since the status of rivals' contest shows its winner's. */
  #forgetChanged(): void {
    const hasChanged = ({ run, journalBytes }: Member): boolean =>
      run.isRunning || sizeOf(run.location) !== journalBytes;
    const changed = new Set([...this.#members.values()].filter(hasChanged).map(({ item }) => item));
    for (const [id, { item }] of this.#members) if (changed.has(item)) this.#members.delete(id);
  }

  async #read(location: RunLocation): Promise<void> {
    const journalBytes = sizeOf(location);
    // The run that checks a base is deleted when it ends.
    const reading = journalBytes ? unlessMissing(() => readRun(location)) : undefined;
    if (!journalBytes || !reading || (!reading.state && reading.integrity !== 'altered')) return;
    const { launch, spend = new Spend() } = reading.state ?? {};
    const run = itemRunOf(location, await statusOf(location, reading));
    this.#members.set(location.id, { journalBytes, run, item: launch?.group?.item ?? '', spend });
  }
}
