import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type AssignmentState, assignmentStates } from '../journal/assignment-state.ts';
import { workerRoles } from '../plan/roles.ts';
import { Stop } from '../support/stop.ts';
import { runAttempt } from './attempt.ts';
import { checkEarly, isWorthCheckingEarly } from './early-checks.ts';
import { reinstate } from './reinstate.ts';
import type { Run } from './run.ts';

/** Workers that are quicker than this leave no time to gain, so nothing is checked early beside them. */
const SLOW_WORKER_MS = 1000;
const MOST_OPTIONAL_CHECKS = 4;

/** What is being done for one assignment. An `optional check` is one that no other assignment waits for. */
interface Step {
  kind: 'attempt' | 'check' | 'optional check';
  ended: Promise<void>;
}

/** Runs attempts as they become due, and the checks of those that are handed in while others still work. */
class Scheduler {
  readonly #run: Run;
  readonly #freeRoles: string[];
  readonly #awaitedByOthers: Set<string>;
  /** By the assignment's id. */
  readonly #steps = new Map<string, Step>();
  /** For each attempt that is running, the time at which it counts as slow. */
  readonly #slowAt = new Map<string, number>();
  readonly #optionalChecks = new AbortController();

  constructor(run: Run) {
    setMaxListeners(0, this.#optionalChecks.signal);
    this.#run = run;
    this.#freeRoles = workerRoles(run.state.settings);
    this.#awaitedByOthers = new Set([...run.state.assignments.values()].flatMap(({ spec }) => spec.after));
  }

  async runUntilIdle(): Promise<void> {
    const { state, stopper } = this.#run;
    for (;;) {
      const all = stopper.stop ? [] : assignmentStates(state);
      const untilSlowMs = Math.min(...this.#slowAt.values()) - performance.now();
      this.#startAttempts(all);
      this.#startChecks(all, untilSlowMs <= 0);
      if (this.#isIdle(all)) break;
      const endings = [...this.#steps.values()].map(({ ended }) => ended);
      await Promise.race([...endings, this.#run.inbox.arrival(), ...this.#whenSlow(untilSlowMs)]);
    }
    // The checks of the whole are next, and they need the processors.
    this.#optionalChecks.abort();
    stopper.throwIfStopping();
  }

  #whenSlow(untilSlowMs: number): Promise<void>[] {
    return untilSlowMs > 0 ? [sleep(Math.min(untilSlowMs, SLOW_WORKER_MS), undefined, { ref: false })] : [];
  }

  /** Where there is only one effect, an optional check is already running on the whole, so it is left to end. */
  #isIdle(all: readonly AssignmentState[]): boolean {
    if ([...this.#steps.values()].some(({ kind }) => kind !== 'optional check')) return false;
    const effects = all.filter((each) => each.kind === 'submitted' && each.attempt.effect);
    return this.#steps.size === 0 || effects.length !== 1;
  }

  #startAttempts(all: readonly AssignmentState[]): void {
    for (const due of all) {
      const { id } = due.record.spec;
      const busyWith = this.#steps.get(id)?.kind;
      if (due.kind !== 'ready' || this.#freeRoles.length === 0 || (busyWith && busyWith !== 'optional check')) continue;
      const role = this.#takeRole(due.record.attempts.at(-1)?.role);
      this.#slowAt.set(id, performance.now() + SLOW_WORKER_MS);
      this.#start(id, 'attempt', () =>
        runAttempt(this.#run, due, role).finally(() => {
          this.#slowAt.delete(id);
          this.#freeRoles.push(role);
        }),
      );
    }
  }

  #startChecks(all: readonly AssignmentState[], hasSlowWorker: boolean): void {
    const optional = [...this.#steps.values()].filter(({ kind }) => kind === 'optional check');
    let room = hasSlowWorker ? MOST_OPTIONAL_CHECKS - optional.length : 0;
    for (const due of all) {
      const { id } = due.record.spec;
      if (due.kind !== 'submitted' || due.attempt.cleared || this.#steps.has(id)) continue;
      if (this.#awaitedByOthers.has(id)) {
        this.#start(id, 'check', () => checkEarly(this.#run, all, due));
      } else if (room > 0 && isWorthCheckingEarly(this.#run.state, due)) {
        room--;
        this.#start(id, 'optional check', () => checkEarly(this.#run, all, due, this.#optionalChecks.signal));
      }
    }
  }

  #takeRole(preferred = ''): string {
    const [role = ''] = this.#freeRoles.splice(Math.max(0, this.#freeRoles.indexOf(preferred)), 1);
    return role;
  }

  #start(id: string, kind: Step['kind'], work: () => Promise<void>): void {
    const { journal, stopper } = this.#run;
    const ended: Promise<void> = Promise.resolve()
      .then(() => journal.enter('working'))
      .then(work)
      .catch((error: unknown) => {
        // At the cap, the others finish the reply that they are getting.
        const isAtCap = error instanceof Stop && error.cause === 'token_cap';
        const wasDropped = kind === 'optional check' && this.#optionalChecks.signal.aborted;
        if (!isAtCap && !wasDropped) stopper.abort(error);
      })
      .finally(() => {
        if (this.#steps.get(id)?.ended === ended) this.#steps.delete(id);
      });
    this.#steps.set(id, { kind, ended });
  }
}

/** Keeps the worker slots busy until every assignment is submitted or rejected. */
export async function runWorkers(run: Run): Promise<void> {
  do await new Scheduler(run).runUntilIdle();
  while (await reinstate(run));
}
