import { EventEmitter } from 'node:events';
import { hasWorkDue } from '../journal/assignment-state.ts';
import { emptyInbox, openInbox, removeInbox } from '../journal/inbox.ts';
import type { Journal } from '../journal/journal.ts';
import type { RunLocation } from '../journal/layout.ts';
import { messageEvent } from './message-routing.ts';

/** The inbox is polled, since a watch does not see what another machine writes. */
const POLL_MS = 100;

/** Moves the messages that were left for a run into its journal. Returns whether there were any. */
export function recordLeftMessages(location: RunLocation, journal: Journal): boolean {
  const { state } = journal;
  const known = state.messages.all.length;
  emptyInbox(location, (message) => {
    if (!state.messages.find(message.id)) journal.record(messageEvent(state, message, { going: true }));
  });
  return state.messages.all.length > known;
}

/** The supervisor's end of `fak message`. */
export class Inbox {
  readonly #location: RunLocation;
  readonly #journal: Journal;
  readonly #onFailure: (error: unknown) => void;
  readonly #arrivals = new EventEmitter().setMaxListeners(0);
  #nextArrival?: Promise<void>;
  #timer?: NodeJS.Timeout;

  constructor(location: RunLocation, journal: Journal, onFailure: (error: unknown) => void) {
    this.#location = location;
    this.#journal = journal;
    this.#onFailure = onFailure;
  }

  open(): void {
    openInbox(this.#location);
    this.#timer ??= setInterval(() => {
      try {
        this.#collect();
      } catch (error) {
        this.#onFailure(error);
      }
    }, POLL_MS).unref();
  }

  /** Calls the listener whenever messages have been recorded. Returns the function that ends that. */
  onArrival(listener: () => void): () => void {
    this.#arrivals.on('arrival', listener);
    return () => this.#arrivals.off('arrival', listener);
  }

  /** Resolves when the next message has been recorded. */
  arrival(): Promise<void> {
    this.#nextArrival ??= new Promise((resolve) => this.#arrivals.once('arrival', resolve));
    return this.#nextArrival;
  }

  /** Records the last messages, and takes no more. */
  close(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    do this.#collect();
    while (!removeInbox(this.#location));
  }

  /** Comes before the verdict. It returns false, and stays open, if a message has made more work. */
  closeIfIdle(): boolean {
    this.close();
    if (!hasWorkDue(this.#journal.state)) return true;
    this.open();
    return false;
  }

  #collect(): void {
    if (!recordLeftMessages(this.#location, this.#journal)) return;
    this.#nextArrival = undefined;
    this.#arrivals.emit('arrival');
  }
}
