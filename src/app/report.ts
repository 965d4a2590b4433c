import pLimit from 'p-limit';
import { rivalName } from '../journal/rivals.ts';
import type { Status } from '../status/schema.ts';
import { diffBetween } from '../workspace/git/diff.ts';
import { GitError, type Repository } from '../workspace/git/git.ts';
import { findJournalledRun, type RunQuery } from './find-run.ts';

const GIT_PROCESSES = 4;

/** What a report is made from. */
export async function reportData(
  query: RunQuery,
): Promise<{ status: Status; diffs: Map<string, string>; checkout: string }> {
  const { repository, status: readStatus } = await findJournalledRun(query);
  const status = await readStatus();
  return { status, diffs: await workDiffs(repository, status), checkout: repository.root };
}

export type DiffRange = [name: string, from: string, to: string];

/** Each diff under its name, unless git no longer has that work. */
export async function readDiffs(repository: Repository, ranges: DiffRange[]): Promise<Map<string, string>> {
  const diffs = new Map<string, string>();
  const read = async ([name, from, to]: DiffRange): Promise<void> => {
    try {
      diffs.set(name, (await diffBetween(repository, from, to)).toString());
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
    }
  };
  const limit = pLimit(GIT_PROCESSES);
  await Promise.all(ranges.map((range) => limit(read, range)));
  return diffs;
}

/** Each assignment's diff and each rival's. */
export function workDiffs(
  repository: Repository,
  { assignments, rivals = [], result }: Status,
): Promise<Map<string, string>> {
  const ofAssignments = assignments.flatMap(({ id, commit, changed }): DiffRange[] =>
    commit && changed.length > 0 ? [[id, `${commit}^`, commit]] : [],
  );
  const ofRivals = rivals.flatMap(({ rival, commit }): DiffRange[] =>
    commit ? [[rivalName(rival), result?.base ?? `${commit}^`, commit]] : [],
  );
  return readDiffs(repository, [...ofAssignments, ...ofRivals]);
}
