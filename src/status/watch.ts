import { statSync, watch } from 'node:fs';
import type { Entry } from '../journal/events.ts';
import { StoredJournal } from '../journal/file.ts';
import { journalPath, type RunLocation } from '../journal/layout.ts';
import { migrateFirstVersion } from '../journal/migrate.ts';
import { RunState } from '../journal/state.ts';
import { mayBeRunning } from '../process/liveness.ts';
import { probeSupervisor } from './read.ts';

/** The supervisor is polled, since its death changes no file that could be watched. */
const LIVENESS_POLL_MS = 200;

/** Follows the journal that another process writes. */
export class RunWatcher {
  state?: RunState;
  readonly #location: RunLocation;
  readonly #path: string;
  readonly #migrate = migrateFirstVersion();
  #offset = 0;

  constructor(location: RunLocation, onEntry?: (entry: Entry) => void) {
    this.#location = location;
    this.#path = journalPath(location);
    this.catchUp(onEntry);
  }

  get running(): boolean {
    if (!this.state || this.state.ending) return false;
    return mayBeRunning(probeSupervisor(this.#location, this.state).liveness());
  }

  /** Returns when the run has ended or lost its supervisor, or when the signal fires. */
  async untilEnded(onEntry: (entry: Entry) => void, signal?: AbortSignal): Promise<void> {
    let wake = (): void => {};
    const poll = setInterval(() => wake(), LIVENESS_POLL_MS);
    const changes = this.#watchFile(() => wake());
    signal?.addEventListener('abort', () => wake(), { once: true });
    try {
      for (this.catchUp(onEntry); this.running && !signal?.aborted; this.catchUp(onEntry)) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    } finally {
      clearInterval(poll);
      changes?.close();
    }
  }

  /** Where the system is out of watches, the poll does the work alone. */
  #watchFile(onChange: () => void): { close(): void } | undefined {
    try {
      return watch(this.#path, onChange).on('error', () => {});
    } catch {
      return undefined;
    }
  }

  catchUp(onEntry?: (entry: Entry) => void): this {
    if (statSync(this.#path).size <= this.#offset) return this;
    const stored = new StoredJournal(this.#location);
    for (const entry of stored.entries(this.#offset, this.#migrate)) {
      if (entry.type === 'launched') this.state = new RunState(entry);
      this.state?.apply(entry);
      onEntry?.(entry);
    }
    this.#offset = stored.lines.length;
    return this;
  }
}
