import { assignmentStates } from '../journal/assignment-state.ts';
import { workerRoles } from '../plan/roles.ts';
import { Stop } from '../support/stop.ts';
import { runAttempt } from './attempt.ts';
import { clearForDependents } from './judge.ts';
import type { Run } from './run.ts';

/** Keeps the worker slots busy until every assignment is submitted or rejected. */
export async function runWorkers(run: Run): Promise<void> {
  const { state, stopper, journal } = run;
  const free = workerRoles(state.settings);
  const awaitedByOthers = new Set([...state.assignments.values()].flatMap(({ spec }) => spec.after));
  const active = new Map<string, Promise<void>>();

  function begin(id: string, step: () => Promise<void>, role?: string): void {
    const ended = Promise.resolve()
      .then(() => journal.enter('working'))
      .then(step)
      .catch((error: unknown) => {
        // At the cap, the others finish the reply that they are getting.
        if (!(error instanceof Stop && error.cause === 'token_cap')) stopper.abort(error);
      })
      .finally(() => {
        active.delete(id);
        if (role) free.push(role);
      });
    active.set(id, ended);
  }

  for (;;) {
    const all = stopper.stop ? [] : assignmentStates(state);
    for (const due of all.filter(({ record }) => !active.has(record.spec.id))) {
      const { id } = due.record.spec;
      if (due.kind === 'submitted' && !due.attempt.cleared && awaitedByOthers.has(id))
        begin(id, () => clearForDependents(run, all, due));
      if (due.kind !== 'ready' || free.length === 0) continue;
      const [role = ''] = free.splice(Math.max(0, free.indexOf(due.record.attempts.at(-1)?.role ?? '')), 1);
      begin(id, () => runAttempt(run, due, role), role);
    }
    if (active.size === 0) return stopper.throwIfStopping();
    await Promise.race(active.values());
  }
}
