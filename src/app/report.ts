import pLimit from 'p-limit';
import type { AssignmentStatus, Status } from '../status/schema.ts';
import { diffBetween } from '../workspace/git/diff.ts';
import { GitError } from '../workspace/git/git.ts';
import { findJournalledRun, type RunQuery } from './find-run.ts';

/** What a report is made from. `diffs` has each assignment's diff, unless git no longer has that work. */
export async function reportData(
  query: RunQuery,
): Promise<{ status: Status; diffs: Map<string, string>; checkout: string }> {
  const { repository, status: readStatus } = await findJournalledRun(query);
  const status = await readStatus();
  const diffs = new Map<string, string>();
  const changing = status.assignments.filter(({ commit, changed }) => commit && changed.length > 0);
  const limit = pLimit(4);
  const read = async ({ id, commit }: AssignmentStatus): Promise<void> => {
    try {
      diffs.set(id, (await diffBetween(repository, `${commit}^`, `${commit}`)).toString());
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
    }
  };
  await Promise.all(changing.map((assignment) => limit(read, assignment)));
  return { status, diffs, checkout: repository.root };
}
