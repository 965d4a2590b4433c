import type { Entry, RunEvent } from './events.ts';
import type { JournalWriter } from './file.ts';
import type { RunState } from './state.ts';

/** The open journal of a supervisor: each event is on disk before the state, or anybody else, knows of it. */
export class Journal {
  readonly state: RunState;
  readonly #onEntry?: (entry: Entry) => void;
  readonly #writer: JournalWriter;

  constructor(writer: JournalWriter, state: RunState, onEntry?: (entry: Entry) => void) {
    this.#onEntry = onEntry;
    this.#writer = writer;
    this.state = state;
  }

  record(event: RunEvent): void {
    const entry = this.#writer.append(event);
    this.state.apply(entry);
    this.#onEntry?.(entry);
  }

  warn(code: string, message: string): void {
    if (!this.state.warnings.some((known) => known.message === message)) this.record({ type: 'warned', code, message });
  }

  enter(phase: Entry<'entered'>['phase'], note?: string): void {
    const now = this.state.phase;
    if (now.phase !== phase || now.note !== note) this.record({ type: 'entered', phase, note });
  }

  close(): void {
    this.#writer.close();
  }
}
