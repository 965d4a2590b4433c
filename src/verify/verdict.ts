import type { CheckReport, Proof, Verdict } from './records.ts';
import type { Evidence } from './verify.ts';

export interface Facts {
  /** Whether the run has a reviewer. */
  reviewer: boolean;
  assignments: readonly { id: string; accepted: boolean; proof?: Proof; reviewerAccepted: boolean }[];
  checks: readonly Pick<CheckReport, 'assignment' | 'source' | 'result'>[];
}

export function isRedRunCheck({ assignment, source, result }: Facts['checks'][number]): boolean {
  return assignment === null && source === 'task' && result === 'failed';
}

/** The verdict of a finished run. The status takes it back if the journal or the branch has been changed since. */
export function verdictOf({ reviewer, assignments, checks }: Facts): Verdict {
  const accepted = assignments.filter((assignment) => assignment.accepted);
  if (accepted.length === 0 || checks.some(isRedRunCheck)) return 'refuted';
  const ids = new Set(accepted.map(({ id }) => id));
  const sound =
    accepted.every(({ proof, reviewerAccepted }) => proof !== undefined && (reviewerAccepted || !reviewer)) &&
    checks.every(({ assignment, result }) => result === 'passed' || (assignment !== null && !ids.has(assignment)));
  if (!sound) return 'unverified';
  return accepted.length === assignments.length ? 'verified' : 'partial';
}

/** The strongest proof that a submission has. */
export function proofOf(id: string, { uninstalled, provenBy }: Evidence, reviewerAccepted: boolean): Proof | undefined {
  if (uninstalled.has(id)) return undefined;
  if (provenBy.has(id)) return 'check';
  return reviewerAccepted ? 'review' : undefined;
}

export const isSound = (verdict: Verdict): boolean => verdict === 'verified' || verdict === 'partial';
