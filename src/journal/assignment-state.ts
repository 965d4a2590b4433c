import { inPlanOrder } from '../plan/ordering.ts';
import type { Rejection } from '../verify/records.ts';
import { type AssignmentRecord, type Attempt, currentAttempt } from './assignment-record.ts';
import type { AttemptCause } from './records.ts';
import { mayRepair, sentBackByLead } from './repairs.ts';
import type { RunState } from './state.ts';

type Parents = Attempt['parents'];

/**
 * Where an assignment stands. It follows from the journal alone, so a resume decides as the first supervisor would.
 *
 *   waiting    → ready      those that it comes after are cleared
 *   waiting    → rejected   one of those was rejected
 *   ready      → submitted  its turn has ended, and the readback found no fault
 *   submitted  → ready      the work that it starts from has changed, or the user sent it a message
 *   either     → ready      the readback, a check or the reviewer rejects it, and a repair round is left
 *   either     → rejected   the same, with no round left or none that could help
 *   rejected   → ready      the user sends a message, or allows more rounds
 *   rejected   → submitted  the user waives the rule, or the whole does not bear out an early failure
 *
 * What is submitted when the run ends is accepted.
 */
export type AssignmentState = { record: AssignmentRecord } & (
  | { kind: 'waiting'; on: string[] }
  /** A new attempt is due. If `attempt` is the number of the last one, that one is still open. */
  | { kind: 'ready'; attempt: number; cause: AttemptCause; parents: Parents }
  | { kind: 'submitted'; attempt: Attempt }
  | { kind: 'rejected'; rejection: Rejection }
);

function ownState({ messages, runSettings }: RunState, record: AssignmentRecord, parents: Parents): AssignmentState {
  const last = currentAttempt(record);
  const next = (cause: AttemptCause): AssignmentState => ({
    record,
    kind: 'ready',
    attempt: record.attempts.length + 1,
    cause,
    parents,
  });
  if (!last) return next('first');
  const moved = (ids: Parents): boolean => Object.keys(ids).some((id) => parents[id] !== last.parents[id]);
  // A rejection can give it a new parent. The next attempt then counts as a repair, and not as a free restart.
  const stale = moved(last.parents) || (!last.rejection && moved(parents));
  if (messages.waitFor(record.spec.id) && (last.readBack || stale)) return next('message');
  if (stale || record.standing === 'reassigned') return next('restart');
  if (!last.readBack) return { record, kind: 'ready', attempt: last.attempt, cause: last.cause, parents };
  if (!last.rejection) return { record, kind: 'submitted', attempt: last };
  if (mayRepair(record, runSettings.max_repairs)) return next('repair');
  const sentBack = sentBackByLead(record);
  if (sentBack) return { record, kind: 'submitted', attempt: sentBack };
  return { record, kind: 'rejected', rejection: last.rejection };
}

const predecessors = ({ spec, follows }: AssignmentRecord): string[] => [...spec.after, ...follows];

/** The assignments that are not withdrawn, each with the ids of those that it comes after. */
export function orderOf(state: RunState): { id: string; after: string[]; record: AssignmentRecord }[] {
  return [...state.assignments.values()]
    .filter(({ standing }) => standing !== 'withdrawn')
    .map((record) => ({ id: record.spec.id, after: predecessors(record), record }));
}

/** The state of every assignment. Each comes after those that it starts from. */
export function assignmentStates(state: RunState): AssignmentState[] {
  const known = new Map<string, AssignmentState>();
  for (const { id, after, record } of inPlanOrder(orderOf(state))) {
    const parents: Parents = {};
    const awaited: string[] = [];
    const earlier = new Set(after);
    for (const other of earlier) {
      const before = known.get(other);
      if (!before) continue;
      // One that it merely follows need not have passed its own checks yet.
      const mayStart = before.kind === 'submitted' && (before.attempt.cleared || !record.spec.after.includes(other));
      if (mayStart) parents[other] = before.attempt.attempt;
      else if (before.kind !== 'rejected') awaited.push(other);
      // It still comes after whatever a rejected predecessor came after.
      else for (const beyond of predecessors(before.record)) earlier.add(beyond);
    }
    const blocker = record.spec.after.find((other) => known.get(other)?.kind === 'rejected');
    if (blocker) {
      const detail = `It comes after ${blocker}, which was rejected.`;
      known.set(id, { record, kind: 'rejected', rejection: { assignment: id, reason: 'blocked', detail } });
    } else if (awaited.length > 0) known.set(id, { record, kind: 'waiting', on: awaited });
    else known.set(id, ownState(state, record, parents));
  }
  return [...known.values()];
}

/** Whether some worker is due a turn. */
export const hasWorkDue = (state: RunState): boolean => assignmentStates(state).some(({ kind }) => kind === 'ready');

/** Its own worker waits for an answer. One that only comes after a rejected assignment is `blocked` too, but not finally. */
export function hasQuestion(current: AssignmentState): boolean {
  return current.kind === 'rejected' && current.rejection.reason === 'blocked' && current.rejection.final === true;
}

/** These parent attempts and all their ancestors. Each comes after the attempts that it started from. */
export function ancestorAttempts(state: RunState, parents: Parents, found = new Set<Attempt>()): Set<Attempt> {
  for (const [assignment, number] of Object.entries(parents)) {
    const attempt = state.attempt({ assignment, attempt: number });
    if (attempt && !found.has(attempt)) ancestorAttempts(state, attempt.parents, found).add(attempt);
  }
  return found;
}
