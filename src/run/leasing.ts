import { setTimeout as sleep } from 'node:timers/promises';
import { type AssignmentState, assignmentStates, orderOf } from '../journal/assignment-state.ts';
import type { RunState } from '../journal/state.ts';
import { ancestors } from '../plan/ordering.ts';
import { coveredBy, overlap } from '../plan/paths.ts';
import { listed } from '../support/text.ts';
import type { Run } from './run.ts';
import type { OpenAttempt } from './worker-turn.ts';

/** Leases are polled, since nothing tells us when their holder dies. */
const POLL_MS = 100;

/** Takes all the run's leases at once, so that two waiting runs cannot hold each other up. */
export async function awaitLeases({ state, leases, journal, stopper }: Run): Promise<void> {
  const paths = [...state.assignments.values()].flatMap(({ spec }) => spec.write);
  for (let conflict = leases.take(paths); conflict; conflict = leases.take(paths)) {
    journal.enter('leasing', `${conflict.run} holds ${conflict.path}`);
    await sleep(POLL_MS);
    stopper.throwIfStopping();
  }
}

/** The siblings that hold some of these paths, and come neither before nor after this assignment. */
export function unorderedHolders(state: RunState, id: string, paths: readonly string[]): AssignmentState[] {
  const order = orderOf(state);
  const isOrdered = (other: string): boolean => ancestors(order, id).has(other) || ancestors(order, other).has(id);
  return assignmentStates(state).filter(
    ({ record }) => record.spec.id !== id && overlap(record.spec.write, paths) && !isOrdered(record.spec.id),
  );
}

/**
 * Says why an effect on these paths is outside its lease, if it is. A lease that the lead chose grows where it can.
 * Leases are enforced here, on the diff, because the vendors' sandboxes cannot allow one file or a directory that does
 * not exist yet.
 */
export function enforceLease(
  { state, leases, journal }: Run,
  { record: { spec, author }, attempt }: OpenAttempt,
  paths: readonly string[],
): string | undefined {
  const isLeased = coveredBy(spec.write);
  const outside = paths.filter((path) => !isLeased(path));
  if (outside.length === 0) return undefined;
  const lease = spec.write.length > 0 ? `outside its lease (${listed(spec.write)})` : 'but may only read';
  if (author === 'user' || spec.write.length === 0) return `It changed ${listed(outside)}, ${lease}.`;

  const conflict = leases.take(outside);
  if (conflict) return `It changed ${conflict.path}, which the run ${conflict.run} holds.`;
  const holders = unorderedHolders(state, spec.id, outside);
  journal.record({
    type: 'lease_grown',
    assignment: spec.id,
    attempt: attempt.attempt,
    paths: outside,
    follows: holders.map(({ record }) => record.spec.id),
  });
  const standing = holders.filter(({ kind }) => kind !== 'rejected').map(({ record }) => record.spec);
  if (standing.length === 0) return undefined;
  const contested = outside.filter((path) => standing.some(({ write }) => overlap(write, [path])));
  return `It changed ${listed(contested)}, which ${listed(standing.map(({ id }) => id))} holds.`;
}
