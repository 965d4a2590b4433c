import { FakError } from '../support/errors.ts';
import type { Repository } from '../workspace/git/git.ts';
import { resolveCommit } from '../workspace/git/repository.ts';
import type { Status } from './schema.ts';

const CLEANED = 'cleaned';

export const wasCleaned = ({ warnings }: Status): boolean => warnings.some(({ code }) => code === CLEANED);

/** The commits of a cleaned run last only until git prunes them, unless a branch has them. */
export async function assertNotPruned(
  repository: Repository,
  status: Status,
  commits: readonly string[],
): Promise<void> {
  for (const commit of wasCleaned(status) ? commits : []) {
    if (await resolveCommit(repository, commit)) continue;
    throw new FakError('`clean` gave up this work, and git has pruned it since. Start a new run.');
  }
}

/** A status that names no log, ref or next step that `clean` has taken away. */
export function asCleaned(status: Status): Status {
  const { outcome, assignments, checks, timeline, workers, warnings } = status;
  const message = "`clean` has removed this run's workspaces, logs and refs. It cannot be resumed.";
  const taken = outcome.verdict === 'verified';
  return {
    ...status,
    outcome: { ...outcome, next: taken ? outcome.next : { action: 'list' } },
    assignments: assignments.map((assignment) => ({ ...assignment, ref: null })),
    checks: checks.map((check) => ({ ...check, log_path: null })),
    timeline: timeline.map((span) => ({ ...span, log_path: null })),
    workers: workers.map((worker) => ({ ...worker, log_path: undefined })),
    warnings: [...warnings, { code: CLEANED, message }],
  };
}
