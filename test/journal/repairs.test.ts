import { expect, test } from 'vitest';
import { assignmentStates } from '../../src/journal/assignment-state.ts';
import { RunState } from '../../src/journal/state.ts';
import { describeAssignment } from '../../src/run/review-work.ts';
import { part } from '../support/world.ts';

const about = (attempt) => ({ assignment: 'a', attempt });
const rejected = (attempt, reason, more) => ({
  type: 'rejected',
  rejections: [{ ...about(attempt), reason, detail: `Not ${attempt}.`, ...more }],
});
const handedIn = (attempt, after) => [
  { type: 'attempt_started', ...about(attempt), cause: attempt > 1 ? 'repair' : 'first', parents: {} },
  { type: 'effect_pinned', ...about(attempt), changes: [{ path: 'parts/a', after }] },
  { type: 'read_back', ...about(attempt) },
];

/** A check of the lead's has sent `first` back, and the run's only repair round is used for that. */
const sentBack = (...later) =>
  RunState.of([
    { type: 'launched', settings: { max_repairs: 1 } },
    { type: 'assigned', author: 'lead', assignments: [part('a', { after: [] })], follows: [] },
    ...handedIn(1, 'first'),
    rejected(1, 'check_failed', { advisory: true }),
    ...later,
  ]);

test('work that the lead sent back gets no second chance with a reviewer who has refused it', () => {
  const same = sentBack(...handedIn(2, 'first'), rejected(2, 'review_rejected'));
  expect(assignmentStates(same)).toMatchObject([{ kind: 'rejected', rejection: { reason: 'review_rejected' } }]);

  const other = sentBack(...handedIn(2, 'second'), rejected(2, 'review_rejected'));
  expect(assignmentStates(other)).toMatchObject([{ kind: 'submitted', attempt: about(1) }]);
  expect(describeAssignment(other, other.recordOf('a')).refusals).toEqual(['Not 2.']);
});

test("if the work that stood in place of the lead's repair is rejected, it has a repair of its own", () => {
  const state = sentBack(...handedIn(2, 'second'), rejected(2, 'outside_lease'), rejected(1, 'review_rejected'));
  expect(assignmentStates(state)).toMatchObject([{ kind: 'ready', cause: 'repair', attempt: 3 }]);
});
