import { orderOf } from '../journal/assignment-state.ts';
import type { RunEvent } from '../journal/events.ts';
import { RECONCILE, type RunState } from '../journal/state.ts';
import type { Assignment } from '../plan/assignment.ts';
import { EVERYTHING } from '../plan/paths.ts';
import type { CheckReport } from '../verify/records.ts';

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
  const whole = assignment(
    'single',
    [task.text, ...parts.map(({ text }) => `- ${text}`)].filter(Boolean).join('\n\n'),
    {
      write: observes ? [] : lease,
      ...(allowance > 0 && allowance < Infinity && { max_tokens: allowance }),
      artifacts: distinct(parts.map(({ artifacts }) => artifacts)),
      checks: distinct(parts.map(({ checks }) => checks)),
      ...(parts.length > 0 && parts.every(({ edits_checks }) => edits_checks) && { edits_checks: true }),
    },
  );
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

/** What the user asks for on top of the result. */
export function followUp(state: RunState, text: string): Assigned {
  const earlier = [...state.assignments.keys()];
  const id = `follow-up-${earlier.filter((other) => other.startsWith('follow-up-')).length + 1}`;
  const spec = assignment(id, text, { write: state.settings.read_only ? [] : [EVERYTHING] });
  return { type: 'assigned', author: 'user', assignments: [spec], follows: earlier };
}
