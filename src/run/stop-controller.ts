import { setMaxListeners } from 'node:events';
import { Stop, stopFor } from '../support/stop.ts';
import { awakeNow } from '../support/suspension.ts';
import { LONGEST_TIMER_MS } from '../support/timers.ts';

/** Why and how a run is stopping. The first cause is the one that is recorded. */
export class StopController {
  stop?: Stop;
  readonly #controller = new AbortController();
  readonly #group?: StopController;
  readonly #closed = new AbortController();
  #deadline: number;
  #sleepsUntil = 0;
  #timer?: NodeJS.Timeout;

  /** A member of a group is also aborted with the group, and its waiting for a quota stops the group's clock too. */
  constructor(maxWallMs: number, group?: StopController) {
    setMaxListeners(0, this.signal);
    this.#group = group;
    const follow = (): void => this.abort(group?.signal.reason);
    group?.signal.addEventListener('abort', follow, { signal: this.#closed.signal });
    if (group?.signal.aborted) follow();
    this.#deadline = awakeNow() + maxWallMs;
    this.#watchDeadline();
  }

  /** Fires when every process has to end. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** No new turn starts. Those that are running go on as far as they can. */
  windDown(stop: Stop): void {
    this.stop ??= stop;
  }

  abort(cause: unknown): void {
    this.stop ??= stopFor(cause);
    this.#controller.abort(this.stop);
  }

  throwIfStopping(): void {
    if (this.stop) throw this.stop;
  }

  /** Moves the deadline, since time spent waiting for a quota does not count against it. */
  stopClockUntil(wallClock: number): void {
    this.#group?.stopClockUntil(wallClock);
    this.#deadline += Math.max(0, wallClock - Math.max(Date.now(), this.#sleepsUntil));
    this.#sleepsUntil = Math.max(wallClock, this.#sleepsUntil);
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#closed.abort();
  }

  #watchDeadline(): void {
    const left = this.#deadline - awakeNow();
    if (left <= 0) this.abort(new Stop('deadline', 'The run used up its time (--max-wall).'));
    else this.#timer = setTimeout(() => this.#watchDeadline(), Math.min(left, LONGEST_TIMER_MS));
  }
}
