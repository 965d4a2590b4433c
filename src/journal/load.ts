import { FakError } from '../support/errors.ts';
import { StoredJournal } from './file.ts';
import { journalPath, type RunLocation } from './layout.ts';
import { RunState } from './state.ts';

/** A run's journal and its state, for one that is to be acted on. */
export function loadRun(location: RunLocation): { stored: StoredJournal; state: RunState } {
  const stored = new StoredJournal(journalPath(location));
  const state = RunState.of(stored.entries());
  if (!state || stored.integrity === 'altered') {
    throw new FakError(
      `The journal of ${location.id} was altered, so nothing in it can be relied on. Start a new run.`,
    );
  }
  return { stored, state };
}
