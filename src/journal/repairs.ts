import { isDeepStrictEqual } from 'node:util';
import type { Rejection, RejectionReason } from '../verify/records.ts';
import { type AssignmentRecord, type Attempt, currentAttempt, RECONCILE } from './assignment-record.ts';

/** A repair for these takes part of the work back. */
const RULES_OF_SCOPE: RejectionReason[] = ['checks_edited', 'outside_lease', 'missing_artifact'];

export const repairsOf = ({ attempts }: AssignmentRecord): number =>
  attempts.filter(({ cause, undone }) => cause === 'repair' && !undone).length;

/** Work that answers a message, or that starts from other work, cannot be replaced by what came before it. */
export const isPlainRepair = ({ cause, message }: Attempt): boolean => cause === 'repair' && message === undefined;

/** Whether another turn could change why its latest attempt was rejected. */
export function isRepairable(record: AssignmentRecord): boolean {
  const last = currentAttempt(record);
  if (!last?.rejection || last.rejection.final) return false;
  const { reason } = last.rejection;
  // A worker that only reads cannot make a check pass.
  if (record.spec.write.length === 0 && (reason === 'check_failed' || reason === 'conflict')) return false;
  // The user may have asked for just this, so they decide, and the worker is not told to undo it.
  return !(last.message !== undefined && RULES_OF_SCOPE.includes(reason));
}

export const mayRepair = (record: AssignmentRecord, maxRepairs: number): boolean =>
  isRepairable(record) && repairsOf(record) < maxRepairs;

/** Whether the lead's checks and artifacts may send its work back. They do so once, and not after the user has spoken. */
export function heedsLead(record: AssignmentRecord, maxRepairs: number): boolean {
  const { author, spec, attempts } = record;
  const isSettled = attempts.some(({ message, rejection }) => message !== undefined || rejection?.advisory);
  const isLeads = author === 'lead' && spec.id !== RECONCILE;
  return isLeads && spec.write.length > 0 && !isSettled && repairsOf(record) < maxRepairs;
}

/** The reviewer is not asked again about the very changes that it refused in a repair. */
export function refusalOfSameWork({ attempts }: AssignmentRecord, { attempt, effect }: Attempt): Rejection | undefined {
  const same = attempts.slice(attempt).filter((later) => isDeepStrictEqual(later.effect?.changes, effect?.changes));
  return same.findLast(({ rejection }) => rejection?.reason === 'review_rejected')?.rejection;
}

/** The work that only the lead objected to, if all since then were repairs. It stands when those come to nothing. */
export function sentBackByLead(record: AssignmentRecord): Attempt | undefined {
  const sentBack = record.attempts.findLast(({ rejection, undone }) => rejection?.advisory && !undone);
  if (!sentBack || refusalOfSameWork(record, sentBack)) return undefined;
  return record.attempts.slice(sentBack.attempt).every(isPlainRepair) ? sentBack : undefined;
}
