import { existsSync } from 'node:fs';
import { StoredJournal } from './file.ts';
import { memberIds } from './group.ts';
import { journalPath, type RunLocation } from './layout.ts';
import { RunState } from './state.ts';

/** The runs of a group that have a journal. They are read one at a time, since a wave may have thousands. */
export function* memberStates(group: RunLocation): Generator<RunState> {
  for (const id of memberIds(group)) {
    const location = { home: group.home, id };
    const state = existsSync(journalPath(location)) && RunState.of(new StoredJournal(location).entries());
    if (state) yield state;
  }
}
