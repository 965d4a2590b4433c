import { coveredBy } from '../plan/paths.ts';
import { type Rejection, WaivableReason } from '../verify/records.ts';
import { type AssignmentRecord, type Attempt, currentAttempt } from './assignment-record.ts';

/** A rejection that the user may overrule. */
export interface Waivable extends Pick<Rejection, 'assignment' | 'detail'> {
  reason: WaivableReason;
  /** The files outside the lease, or the artifacts that are missing. */
  paths: string[];
}

/** What `accept` would waive of an assignment's latest work. */
export function waivableOf(record: AssignmentRecord): Waivable | undefined {
  const last = currentAttempt(record);
  const reason = WaivableReason.safeParse(last?.rejection?.reason).data;
  if (!last?.rejection || !reason || last.rejection.advisory) return undefined;
  const { assignment, detail, paths = [] } = last.rejection;
  if (reason !== 'outside_lease') return { assignment, reason, detail, paths };
  // Work that was too large to commit has nothing to accept.
  if (!last.effect) return undefined;
  const isLeased = coveredBy(record.spec.write);
  const outside = last.effect.changes.map(({ path }) => path).filter((path) => !isLeased(path));
  return { assignment, reason, detail, paths: outside };
}

export const isWaived = ({ waived }: Attempt, reason: WaivableReason): boolean => waived?.includes(reason) ?? false;

/** The files whose edits the user accepted in an earlier attempt, and that this one leaves exactly as they were then. */
export function acceptedEdits({ attempts }: AssignmentRecord, { effect }: Attempt): Set<string> {
  const accepted = attempts.filter((each) => isWaived(each, 'checks_edited'));
  const versions = new Set(
    accepted.flatMap((each) => each.effect?.changes ?? []).map(({ path, after }) => `${after} ${path}`),
  );
  return new Set(effect?.changes.filter(({ path, after }) => versions.has(`${after} ${path}`)).map(({ path }) => path));
}
