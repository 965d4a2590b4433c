import type { Status } from './schema.ts';

export const CLEANED = 'cleaned';

/** A status that names no log, ref or next step that `clean` has taken away. */
export function asCleaned(status: Status): Status {
  const { outcome, assignments, checks, timeline, workers, warnings } = status;
  const message = "`fak ultracode clean` has removed this run's workspaces, logs and refs. It cannot be resumed.";
  const taken = outcome.verdict === 'verified';
  return {
    ...status,
    outcome: { ...outcome, next: taken ? outcome.next : 'fak ultracode list' },
    assignments: assignments.map((assignment) => ({ ...assignment, ref: null })),
    checks: checks.map((check) => ({ ...check, log_path: null })),
    timeline: timeline.map((span) => ({ ...span, log_path: null })),
    workers: workers.map((worker) => ({ ...worker, log_path: undefined })),
    warnings: [...warnings, { code: CLEANED, message }],
  };
}
