import { type AssignmentRecord, type Attempt, currentAttempt } from '../journal/assignment-record.ts';
import { ancestorAttempts, assignmentStates } from '../journal/assignment-state.ts';
import type { RunEvent } from '../journal/events.ts';
import type { RunState } from '../journal/state.ts';
import { type Waivable, waivableOf } from '../journal/waivers.ts';
import { unknownAssignment } from '../status/find.ts';
import { FakError } from '../support/errors.ts';
import { listed } from '../support/text.ts';
import { WaivableReason } from '../verify/records.ts';
import { unorderedHolders } from './leasing.ts';

type Waived = Extract<RunEvent, { type: 'waived' }>;

export function nothingToWaive(records: readonly AssignmentRecord[]): FakError {
  const rejected = records.flatMap((record) => currentAttempt(record)?.rejection ?? []);
  if (rejected.length === 0) return new FakError('No work was rejected, so there is nothing to accept.');
  const names = listed(rejected.map(({ assignment, reason }) => `${assignment} (${reason})`));
  return new FakError(
    `The rejection of ${names} cannot be waived. Only these can: ${WaivableReason.options.join(', ')}.`,
  );
}

/**
 * A path that a sibling holds puts the work after that sibling's. If the two changed different files, it stands there
 * as it is. Otherwise its worker gets a turn to make the change again.
 */
function placeAfterHolders(
  state: RunState,
  attempt: Attempt,
  { assignment, paths }: Waivable,
): Pick<Waived, 'follows' | 'parents'> {
  const holders = unorderedHolders(state, assignment, paths);
  const parents = Object.fromEntries(
    holders.flatMap((each) => (each.kind === 'submitted' ? [[each.record.spec.id, each.attempt.attempt]] : [])),
  );
  const startedFrom = ancestorAttempts(state, attempt.parents);
  const changed = new Set(attempt.effect?.changes.map(({ path }) => path));
  const clashes = [...ancestorAttempts(state, parents)].some(
    (other) => !startedFrom.has(other) && other.effect?.changes.some(({ path }) => changed.has(path)),
  );
  return { follows: holders.map(({ record }) => record.spec.id), parents: clashes ? {} : parents };
}

/** What is to be waived, of one assignment or of all. Throws if there is nothing. */
export function chooseWaivers(state: RunState, assignment?: string): Waivable[] {
  if (assignment !== undefined && !state.assignments.has(assignment))
    throw unknownAssignment(assignment, [...state.assignments.keys()]);
  const records = assignmentStates(state)
    .filter(({ kind }) => kind !== 'submitted')
    .map(({ record }) => record)
    .filter(({ spec }) => (assignment ?? spec.id) === spec.id);
  const chosen = records.flatMap((record) => waivableOf(record) ?? []);
  if (chosen.length === 0) throw nothingToWaive(records);
  return chosen;
}

/** A waiver can change the order of the assignments, so each event is made once the one before it is recorded. */
export function waiverEvent(state: RunState, waivable: Waivable): Waived {
  const attempt = currentAttempt(state.recordOf(waivable.assignment)) as Attempt;
  const order =
    waivable.reason === 'outside_lease' ? placeAfterHolders(state, attempt, waivable) : { follows: [], parents: {} };
  return { type: 'waived', ...waivable, attempt: attempt.attempt, ...order };
}
