import type { Entry } from '../journal/events.ts';
import type { Status } from '../status/schema.ts';

export interface Progress {
  event(entry: Entry): void;
  close(): void;
}

/** How a front end follows and interrupts an operation that takes time. */
export interface Observer {
  signal: AbortSignal;
  /** Called once for each run. `status` reads that run's status as it is at the time of the call. */
  openProgress(status: () => Status): Promise<Progress>;
}
