import { type AssignmentRecord, type Attempt, currentAttempt } from '../journal/assignment-record.ts';
import type { RunState } from '../journal/state.ts';

/** An assignment's own thread, or else that of the assignment whose thread it takes over. */
function threadOf(state: RunState, { attempts, threadOf: lender }: AssignmentRecord): string | undefined {
  const own = attempts.findLast(({ thread }) => thread)?.thread;
  const lending = lender === undefined ? undefined : state.assignments.get(lender);
  return own ?? (lending && threadOf(state, lending));
}

/** The thread in which an attempt goes on. `switched` if its last turn was for another assignment. */
export function threadFor(
  state: RunState,
  record: AssignmentRecord,
  attempt: Attempt,
): { id: string; switched: boolean } | undefined {
  const id = threadOf(state, record);
  if (id === undefined) return undefined;
  const inThread = ({ assignment }: Attempt): boolean => {
    const other = state.assignments.get(assignment);
    return other !== undefined && threadOf(state, other) === id;
  };
  // An earlier start of this same attempt may have been stopped before the agent had its brief.
  const last = state.busy.all.findLast((period) => {
    return period.attempt !== undefined && period.attempt !== attempt && inThread(period.attempt);
  });
  // A thread takes one turn at a time.
  if (last && last.until === undefined) return undefined;
  return { id, switched: last !== undefined && last.attempt?.assignment !== record.spec.id };
}

/** Whose thread knows most about what a message asks for: the one whose files it names, or else the latest. */
export function bestThreadFor(state: RunState, text: string): AssignmentRecord | undefined {
  const candidates = [...state.assignments.values()].filter((record) => threadOf(state, record) !== undefined);
  const isNamed = (record: AssignmentRecord): boolean => {
    const { effect, readBack } = currentAttempt(record) ?? {};
    return [...(effect?.changes ?? []), ...(readBack?.findings ?? [])].some(({ path }) => text.includes(path));
  };
  const standing = candidates.filter((record) => !currentAttempt(record)?.rejection);
  return candidates.findLast(isNamed) ?? standing.at(-1) ?? candidates.at(-1);
}
