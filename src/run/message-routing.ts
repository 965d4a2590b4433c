import type { AssignmentRecord } from '../journal/assignment-record.ts';
import { type AssignmentState, assignmentStates, hasQuestion } from '../journal/assignment-state.ts';
import type { RunEvent } from '../journal/events.ts';
import type { SentMessage } from '../journal/inbox.ts';
import { rivalName } from '../journal/rivals.ts';
import type { RunState } from '../journal/state.ts';
import { unknownAssignment } from '../status/find.ts';
import { menderStates } from '../status/landing.ts';
import { usageError } from '../support/errors.ts';
import { followUp, SINGLE } from './assignments.ts';

/** The ids that a run has, or is sure to get. Those that the lead will choose are not known. */
function knownIds({ assignments, settings, launch }: RunState): string[] {
  if (launch.rivals) return [...launch.rivals.map((_, at) => rivalName(at + 1)), SINGLE];
  if (assignments.size > 0) return [...assignments.keys()];
  return settings.solo ? [SINGLE] : (launch.task.assignments ?? []).map(({ id }) => id);
}

/**
 * The assignment that mends the result for a branch, if the user means that one. Without a name they do if it alone
 * `needsUser`, as for an answer.
 */
export function menderMeant(
  state: RunState,
  assignment: string | undefined,
  needsUser: (each: AssignmentState) => boolean = hasQuestion,
): AssignmentRecord | undefined {
  const [mender] = state.ending?.type === 'finished' || state.landings.session ? menderStates(state) : [];
  if (!mender || mender.kind === 'submitted') return undefined;
  const isMeant = assignment
    ? assignment === mender.record.spec.id
    : needsUser(mender) && !assignmentStates(state).some(needsUser);
  return isMeant ? mender.record : undefined;
}

export function assertCanBeAddressed(state: RunState, assignment: string | undefined): void {
  const ids = knownIds(state);
  if (assignment === undefined || ids.includes(assignment) || menderMeant(state, assignment)) return;
  if (ids.length > 0) throw unknownAssignment(assignment, ids);
  throw usageError('This run has no assignments yet. Leave out --assignment, and all its agents get the message.');
}

/**
 * A message that names no assignment goes to all that wait for an answer and, if the run was `going` when it was sent,
 * to all whose work is not handed in. If there are none, it asks for more work on top of the result.
 */
export function messageEvent(state: RunState, message: SentMessage, { going }: { going: boolean }): RunEvent {
  if (message.assignment !== undefined) return { type: 'messaged', ...message };
  const all = assignmentStates(state);
  const to = all
    .filter((each) => hasQuestion(each) || (going && (each.kind === 'ready' || each.kind === 'waiting')))
    .map(({ record }) => record.spec.id);
  return all.length > 0 && to.length === 0 ? followUp(state, message) : { type: 'messaged', ...message, to };
}
