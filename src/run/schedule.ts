import { type AssignmentState, assignmentStates } from '../journal/assignment-state.ts';
import { ownChecks } from '../journal/declared-checks.ts';
import { workerRoles } from '../plan/roles.ts';
import { Stop } from '../support/stop.ts';
import { examine } from '../verify/examine.ts';
import { alone, submissionsOf, withAttempts } from '../verify/submission.ts';
import { workOn } from './attempt.ts';
import type { Run } from './run.ts';

/** Runs an assignment's own checks before any tokens go into what comes after it. */
async function clear(run: Run, all: readonly AssignmentState[], id: string): Promise<void> {
  const pieces = submissionsOf(run.state, all);
  const piece = pieces.find((each) => each.id === id);
  const examination = piece && (await examine(run, alone(piece, pieces), ownChecks(piece.work)));
  const own =
    examination && 'rejections' in examination
      ? examination.rejections.filter(({ assignment }) => assignment === id)
      : [];
  run.journal.record(
    own.length > 0
      ? { type: 'rejected', rejections: withAttempts(own, pieces) }
      : { type: 'cleared', assignment: id, attempt: piece?.attempt.attempt ?? 0 },
  );
}

/** Keeps the worker slots busy until every assignment is submitted or rejected. */
export async function runWorkers(run: Run): Promise<void> {
  const { state, stopper, journal } = run;
  const free = workerRoles(state.settings);
  const awaitedByOthers = new Set([...state.assignments.values()].flatMap(({ spec }) => spec.after));
  const active = new Map<string, Promise<void>>();

  function begin(id: string, step: () => Promise<void>, role?: string): void {
    const settled = Promise.resolve()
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
    active.set(id, settled);
  }

  for (;;) {
    const all = stopper.stop ? [] : assignmentStates(state);
    for (const situation of all.filter(({ work }) => !active.has(work.spec.id))) {
      const { id } = situation.work.spec;
      if (situation.kind === 'submitted' && !situation.attempt.cleared && awaitedByOthers.has(id))
        begin(id, () => clear(run, all, id));
      if (situation.kind !== 'ready' || free.length === 0) continue;
      const [role = ''] = free.splice(Math.max(0, free.indexOf(situation.work.attempts.at(-1)?.role ?? '')), 1);
      begin(id, () => workOn(run, situation, role), role);
    }
    if (active.size === 0) return stopper.throwIfStopping();
    await Promise.race(active.values());
  }
}
