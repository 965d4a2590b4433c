import pLimit from 'p-limit';
import { rivalName } from '../journal/rivals.ts';
import type { Status } from '../status/schema.ts';
import { diffBetween } from '../workspace/git/diff.ts';
import { GitError, type Repository } from '../workspace/git/git.ts';
import { findJournalledRun, type RunQuery } from './find-run.ts';

/** What a report is made from. */
export async function reportData(
  query: RunQuery,
): Promise<{ status: Status; diffs: Map<string, string>; checkout: string }> {
  const { repository, status: readStatus } = await findJournalledRun(query);
  const status = await readStatus();
  return { status, diffs: await workDiffs(repository, status), checkout: repository.root };
}

/** Each assignment's diff and each rival's, unless git no longer has that work. */
export async function workDiffs(repository: Repository, status: Status): Promise<Map<string, string>> {
  const diffs = new Map<string, string>();
  const changing = status.assignments.filter(({ commit, changed }) => commit && changed.length > 0);
  const limit = pLimit(4);
  const read = async (id: string, from: string, to: string): Promise<void> => {
    try {
      diffs.set(id, (await diffBetween(repository, from, to)).toString());
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
    }
  };
  const base = status.result?.base;
  await Promise.all([
    ...changing.map(({ id, commit }) => limit(read, id, `${commit}^`, `${commit}`)),
    ...(status.rivals ?? []).map(
      ({ rival, commit }) => commit && limit(read, rivalName(rival), base ?? `${commit}^`, commit),
    ),
  ]);
  return diffs;
}
