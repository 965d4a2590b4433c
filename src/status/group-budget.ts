import { existsSync } from 'node:fs';
import { StoredJournal } from '../journal/file.ts';
import { groupIsRunning, memberIds, readGroup } from '../journal/group.ts';
import { journalPath, type RunLocation } from '../journal/layout.ts';
import { RunState } from '../journal/state.ts';
import type { Status } from './schema.ts';
import { budgetOfAll } from './tokens.ts';

/** The members that have a journal, read one at a time. */
export function* memberStates(group: RunLocation): Generator<RunState> {
  for (const id of memberIds(group)) {
    const location = { home: group.home, id };
    const state = existsSync(journalPath(location)) && RunState.of(new StoredJournal(location).entries());
    if (state) yield state;
  }
}

/** What all the members of a group have spent, beside its cap. */
export function groupBudget(group: RunLocation): Status['budget'] {
  const spends = Array.from(memberStates(group), ({ spend }) => spend);
  if (!groupIsRunning(group)) for (const spend of spends) spend.chargeAbandoned();
  return budgetOfAll(spends, readGroup(group).settings);
}
