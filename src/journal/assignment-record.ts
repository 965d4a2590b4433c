import type { Assignment } from '../plan/assignment.ts';
import type { Rejection, WaivableReason } from '../verify/records.ts';
import type { Change } from '../workspace/git/change.ts';
import type { Entry } from './events.ts';
import type { Author } from './records.ts';

/** The assignment that a run adds when all its work was accepted, and a check of the whole run still fails. */
export const RECONCILE = 'reconcile';

export interface AttemptId {
  assignment: string;
  attempt: number;
}

export interface Attempt extends Omit<Entry<'attempt_started'>, 'type' | 'at'> {
  /** The agent's conversation, if this attempt opened one. */
  thread?: string;
  /** The directory that holds the workspace in which it last worked. */
  workspaces?: string;
  turn?: Entry<'turn_ended'>;
  effect?: Entry<'effect_pinned'>;
  growth?: Entry<'lease_grown'>;
  readBack?: Entry<'read_back'>;
  /** Its own checks have passed, so what comes after it may start. */
  cleared?: boolean;
  rejection?: Rejection;
  waived?: WaivableReason[];
  /** Its rejection came before the whole was there. */
  rejectedEarly?: boolean;
  /** A repair that was not needed. An earlier attempt stands in its place. */
  undone?: boolean;
  review?: 'accepted' | 'missing';
  /** What the user said to it, before or during its turn. */
  message?: string;
}

/** An assignment and all that was done about it. */
export interface AssignmentRecord {
  spec: Assignment;
  author: Author;
  /** It starts from the work of these too. Unlike those in `after`, one that is rejected does not block it. */
  follows: string[];
  /** The end of the output that it has to mend. */
  failure?: string;
  /** What its first worker finds uncommitted in its tree. */
  startsWith?: Change[];
  attempts: Attempt[];
  /** For a follow-up: the assignment whose thread it goes on in, and whether findings will do in place of changes. */
  threadOf?: string;
  changesOptional?: boolean;
  /** A `reconcile` that came to nothing is set aside when the run goes on, and may be assigned again. */
  standing: 'assigned' | 'withdrawn' | 'reassigned';
}

/** The attempt that speaks for an assignment: its last, unless that was undone. */
export const currentAttempt = (record: AssignmentRecord | undefined): Attempt | undefined =>
  record?.attempts.findLast(({ undone }) => !undone);
