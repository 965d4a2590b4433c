import { RECONCILE } from '../journal/assignment-record.ts';
import { orderOf } from '../journal/assignment-state.ts';
import type { RunEvent } from '../journal/events.ts';
import type { SentMessage } from '../journal/inbox.ts';
import type { RunState } from '../journal/state.ts';
import type { Assignment } from '../plan/assignment.ts';
import { EVERYTHING } from '../plan/paths.ts';
import type { CheckReport } from '../verify/records.ts';
import { bestThreadFor } from './threads.ts';

export const SINGLE = 'single';
const FOLLOW_UP = 'follow-up-';

type Assigned = Extract<RunEvent, { type: 'assigned' }>;

const distinct = (lists: string[][]): string[] => [...new Set(lists.flat())];
const assignment = (id: string, text: string, more: Partial<Assignment>): Assignment => ({
  id,
  text,
  write: [],
  artifacts: [],
  checks: [],
  after: [],
  ...more,
});

/** One assignment that holds the whole task. */
export function single({ launch: { task }, settings }: RunState): Assigned {
  const parts = task.assignments ?? [];
  const observes = settings.read_only || (parts.length > 0 && parts.every(({ write }) => write.length === 0));
  // Having one worker is no reason to lift the limits that the user wrote. Only `--solo` on a fleet does that.
  const bounds = settings.max_workers <= 1 ? parts : [];
  const lease = bounds.length > 0 ? distinct(bounds.map(({ write }) => write)) : [EVERYTHING];
  const allowance = bounds.reduce((sum, { max_tokens = Infinity }) => sum + max_tokens, 0);
  const whole = assignment(SINGLE, [task.text, ...parts.map(({ text }) => `- ${text}`)].filter(Boolean).join('\n\n'), {
    write: observes ? [] : lease,
    ...(allowance > 0 && allowance < Infinity && { max_tokens: allowance }),
    artifacts: distinct(parts.map(({ artifacts }) => artifacts)),
    checks: distinct(parts.map(({ checks }) => checks)),
    ...(parts.length > 0 && parts.every(({ edits_checks }) => edits_checks) && { edits_checks: true }),
  });
  return { type: 'assigned', author: 'user', assignments: [whole], follows: [] };
}

/** Starts from the combined work, with all the run's leases, to mend the checks that still fail. */
export function reconcile(state: RunState, red: readonly CheckReport[]): Assigned {
  const records = orderOf(state).map(({ record }) => record);
  const text =
    'Make the combined work pass its checks. Mend what the other assignments left undone, or what does not fit.';
  const spec = assignment(RECONCILE, text, {
    write: distinct(records.map((record) => record.spec.write)),
    checks: red.map(({ command }) => command),
  });
  return {
    type: 'assigned',
    author: records[0]?.author ?? 'user',
    assignments: [spec],
    follows: records.map((record) => record.spec.id),
    failure: red.map(({ tail }) => tail).join('\n'),
  };
}

export const isFollowUp = (id: string): boolean => id.startsWith(FOLLOW_UP);

/** What the user asks for on top of the result. It goes on in a thread that did the work, and so with that agent. */
export function followUp(state: RunState, message: SentMessage): Assigned {
  const earlier = [...state.assignments.values()];
  const ids = earlier.map(({ spec }) => spec.id);
  let number = ids.filter(isFollowUp).length + 1;
  while (ids.includes(`${FOLLOW_UP}${number}`)) number++;
  const lender = bestThreadFor(state, message.text)?.spec;
  const spec = assignment(`${FOLLOW_UP}${number}`, message.text, {
    write: [EVERYTHING],
    ...(lender?.backend && { backend: lender.backend }),
    ...(lender?.model && { model: lender.model }),
    ...(lender?.effort && { effort: lender.effort }),
  });
  const onlyRead = earlier.every((record) => record.spec.write.length === 0 || record.changesOptional);
  return {
    type: 'assigned',
    author: 'user',
    assignments: [spec],
    follows: ids,
    follow_up: { message: message.id, thread_of: lender?.id, changes_optional: onlyRead },
  };
}
