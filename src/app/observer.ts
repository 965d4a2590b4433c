import type { Entry } from '../journal/events.ts';
import type { RunLocation } from '../journal/layout.ts';
import type { Status } from '../status/schema.ts';

/** Speaks to the run while it is going. One that has ended is sent nothing. */
export type SendMessage = (message: { text: string; assignment?: string }) => Promise<unknown>;

export interface Progress {
  /** `rival` is set for an entry of that rival's journal. */
  event(entry: Entry, rival?: number): void;
  close(): void;
}

export const NO_PROGRESS = { event(): void {}, close(): void {} };

/** How a front end follows and interrupts an operation that takes time. */
export interface Observer {
  signal: AbortSignal;
  /** Called once for each run. `status` reads that run's status as it is at the time of the call. */
  openProgress(status: () => Status, send?: SendMessage): Promise<Progress>;
}

export function senderTo(location: RunLocation): SendMessage {
  return async (message) => (await import('./message-going-run.ts')).messageGoingRun(location, message);
}
