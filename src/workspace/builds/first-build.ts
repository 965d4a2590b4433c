import { setTimeout as sleep } from 'node:timers/promises';
import type { SeenCommands } from './seen-commands.ts';

/** What takes longer may be a slow suite, and waiting for that gains nothing. */
const MOST_WAIT_MS = 3 * 60_000;

/** Until a repository has been built once, everything waits for one check on the base, and so does not build it too. */
export class FirstBuild {
  readonly #isBuilt: () => boolean;
  readonly #tried: SeenCommands;
  #isDone: boolean;
  #running?: Promise<unknown>;
  #patience?: Promise<void>;

  /** `tried` holds the commands that have had their turn, so that one which builds nothing is waited for only once. */
  constructor(isBuilt: () => boolean, tried: SeenCommands) {
    this.#isBuilt = isBuilt;
    this.#tried = tried;
    this.#isDone = isBuilt();
  }

  /** Runs a trusted check, alone if it may be the first build. */
  async attempt<T>(command: string, check: () => Promise<T>): Promise<T> {
    while (this.#mustWait) await this.#next();
    if (this.#isDone || this.#tried.has(command)) return check();
    const checking = check();
    const markTried = (): void => this.#tried.add(command);
    this.#running = Promise.allSettled([checking.then(markTried)]).then(() => {
      this.#running = undefined;
      this.#isDone ||= this.#isBuilt();
    });
    return checking;
  }

  async ended(onWait?: (what?: string) => void): Promise<void> {
    if (!this.#mustWait) return;
    onWait?.('waiting for the first build of the base');
    while (this.#mustWait) await this.#next();
    onWait?.();
  }

  get #mustWait(): boolean {
    return this.#running !== undefined && !this.#isDone;
  }

  #next(): Promise<unknown> {
    this.#patience ??= sleep(MOST_WAIT_MS, undefined, { ref: false }).then(() => {
      this.#isDone = true;
    });
    return Promise.race([this.#running, this.#patience]);
  }
}
