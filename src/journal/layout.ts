import { join, relative } from 'node:path';
import { shortDigest } from '../support/digest.ts';
import type { RunStep } from '../support/next-step.ts';
import type { Repository } from '../workspace/git/git.ts';
import { stateDirectory } from '../workspace/git/repository.ts';

/** Where runs are stored: `<git common dir>/fak`, or the directory that the user chose with `--home`. */
export interface Home {
  directory: string;
  chosen: boolean;
}

export interface RunLocation {
  home: Home;
  id: string;
}

export function homeOf(commonDir: string, chosen?: string): Home {
  return { directory: chosen ?? stateDirectory(commonDir), chosen: chosen !== undefined };
}

export const runsDirectory = (home: Home): string => join(home.directory, 'fak-orchestration-runs');
export const receiptsDirectory = (home: Home): string => join(home.directory, 'fak-orchestration-launches');
export const receiptPath = (home: Home, session: string): string =>
  join(receiptsDirectory(home), `${encodeURIComponent(session)}.json`);

/**
 * The files that may name a working tree's newest run, so that finding it does not take longer with each run. A launch
 * writes the first, which stays the same when the repository is moved or mounted elsewhere. The one that is named after
 * the tree's path is for a home that repositories share, and is what release 0.1.0 wrote.
 */
export function newestRunPaths(home: Home, { root, gitDir, commonDir }: Repository): [string, ...string[]] {
  const pathFor = (key: string): string => join(home.directory, 'newest', shortDigest(key));
  return home.chosen ? [pathFor(root)] : [pathFor(relative(commonDir, gitDir)), pathFor(root)];
}

export const runDirectory = ({ home, id }: RunLocation): string => join(runsDirectory(home), id);
export const journalPath = (run: RunLocation): string => join(runDirectory(run), 'journal.ndjson');
export const auditPath = (run: RunLocation): string => join(runDirectory(run), 'guard.audit.jsonl');
/** Holds the commit that `apply` laid on a working tree. */
export const appliedPath = (run: RunLocation): string => join(runDirectory(run), 'applied');
/** Is there once `clean` has taken the run's workspaces, logs and refs. */
export const cleanedPath = (run: RunLocation): string => join(runDirectory(run), 'cleaned');
export const logsDirectory = (run: RunLocation): string => join(runDirectory(run), 'logs');
export const attemptLogPath = (run: RunLocation, assignment: string, attempt: number): string =>
  join(logsDirectory(run), `${assignment}.${attempt}.jsonl`);
/** For a worker slot, a link to the log of its latest attempt. */
export const roleLogPath = (run: RunLocation, role: string): string => join(runDirectory(run), `${role}.jsonl`);

export const refPrefix = (id: string): string => `refs/fak/${id}/`;

/** A next step that is about this run. */
export function stepFor({ id, home }: RunLocation, action: RunStep['action'], options?: RunStep['options']): RunStep {
  return { action, run: id, ...(home.chosen && { home: home.directory }), ...(options && { options }) };
}
