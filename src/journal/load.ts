import { existsSync } from 'node:fs';
import { FakError } from '../support/errors.ts';
import { readIfThere } from '../support/files.ts';
import type { Result } from '../workspace/result/publish.ts';
import { StoredJournal } from './file.ts';
import { appliedPath, cleanedPath, type RunLocation } from './layout.ts';
import { RunState } from './state.ts';

export const isCleaned = (location: RunLocation): boolean => existsSync(cleanedPath(location));

/** A run's journal and its state, for one that is to be acted on. */
export function loadRun(location: RunLocation): { stored: StoredJournal; state: RunState } {
  const stored = new StoredJournal(location);
  const state = RunState.of(stored.entries());
  if (!state || stored.integrity === 'altered') {
    throw new FakError(
      `The journal of ${location.id} was altered, so nothing in it can be relied on. Start a new run.`,
    );
  }
  if (isCleaned(location)) {
    throw new FakError(`The work of ${location.id} was removed by \`clean\`. Start a new run.`);
  }
  return { stored, state };
}

/** Whether `apply` laid this very result on a working tree, and not an earlier one of the run. */
export function isApplied(location: RunLocation, { commit }: Result): boolean {
  return readIfThere(appliedPath(location)) === commit;
}
