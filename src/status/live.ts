import type { Entry } from '../journal/events.ts';
import type { RunLocation } from '../journal/layout.ts';
import type { RunState } from '../journal/state.ts';
import { runningStatus } from './projection.ts';
import { isLaunched } from './read.ts';
import { rivalRuns, withRivals } from './rivals.ts';
import type { Status } from './schema.ts';
import { RunWatcher } from './watch.ts';

/** A run that is going, and its rivals if it has any. Somebody else keeps `state` up to date. */
export class LiveRun {
  readonly #location: RunLocation;
  readonly #state: RunState;
  readonly #rivals: { location: RunLocation; watcher?: RunWatcher }[];
  /** Gets each entry that a rival writes from now on. */
  onRivalEntry?: (entry: Entry, rival: number) => void;

  constructor(location: RunLocation, state: RunState) {
    this.#location = location;
    this.#state = state;
    this.#rivals = rivalRuns(location, state).map((each) => ({ location: each }));
    this.catchUp();
  }

  get hasRivals(): boolean {
    return this.#rivals.length > 0;
  }

  catchUp(): void {
    for (const [at, rival] of this.#rivals.entries()) {
      const onEntry = (entry: Entry): void => this.onRivalEntry?.(entry, at + 1);
      if (rival.watcher) rival.watcher.catchUp(onEntry);
      else if (isLaunched(rival.location)) rival.watcher = new RunWatcher(rival.location, onEntry);
    }
  }

  status(): Status {
    const own = runningStatus(this.#location, this.#state);
    if (!this.hasRivals) return own;
    this.catchUp();
    const rivals = this.#rivals.map(
      ({ location, watcher }) => watcher?.state && runningStatus(location, watcher.state),
    );
    return withRivals(own, this.#state, rivals);
  }
}
