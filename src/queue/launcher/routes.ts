import { randomInt, randomUUID } from 'node:crypto';
import type { Backend } from '../../plan/assignment.ts';
import type { Settings } from '../../plan/settings.ts';
import { checksQueue, directQueue, SHARED_QUEUE, VERSION } from '../connection.ts';
import type { Job } from '../jobs.ts';
import type { WorkerCard } from '../roster.ts';
import { howToStartWorker, suits } from '../suitability.ts';
import type { WorkerPool } from './worker-pool.ts';

/** BullMQ's priorities end at 2 ** 21, and each run takes two. */
const MOST_PLACES = 10 ** 6;

/**
 * Says which worker may do which of a run's jobs. A turn can be done anywhere. All checks go to one worker, since no two
 * machines are known to be alike, and a base that fails on one proves nothing about a result that passes on another.
 */
export class Routes {
  /** How often the checks have moved to another worker. */
  moves = 0;
  readonly #id = randomUUID();
  readonly #pool: WorkerPool;
  readonly #settings: Settings;
  readonly #project: string;
  #checker?: WorkerCard;
  /** The run's place among all that have come to its checker. */
  #place?: number;

  constructor(pool: WorkerPool, settings: Settings, project: string) {
    this.#pool = pool;
    this.#settings = settings;
    this.#project = project;
  }

  mayDo(worker: WorkerCard, job: Job): boolean {
    if (job.kind !== 'turn') return worker.id === this.#checker?.id;
    return this.#mayRun(worker, job.turn.backend);
  }

  ableWorkers(job: Job): WorkerCard[] {
    return this.#pool.workers.filter((worker) => this.mayDo(worker, job));
  }

  /** The id of the worker that does the checks, if there is one. */
  checker(): string | undefined {
    const candidates = this.#suitable();
    const former = this.#checker;
    if (candidates.some(({ id }) => id === former?.id)) return former?.id;
    const chosen = this.#pool.chooseChecker(this.#id, this.#project, candidates);
    if (!chosen) return undefined;
    if (former) this.moves++;
    this.#checker = chosen;
    this.#place = undefined;
    return chosen.id;
  }

  noteTaken({ arrivals }: WorkerCard, job: Job): void {
    if (job.kind !== 'turn') this.#place ??= arrivals % MOST_PLACES;
  }

  /**
   * A worker does the checks of its oldest run first, so that verdicts come one by one and not all at the end. Of those,
   * one with several rounds goes first: the slot that is free sooner then gets the longer job, and the slots end together.
   */
  priorityOf(job: Job): number | undefined {
    if (job.kind !== 'check' || this.#place === undefined) return undefined;
    return 2 * this.#place + (job.check.options?.rounds ? 1 : 2);
  }

  /** Gives a worker no more turns of a backend, unless no other could take them. Returns whether another can. */
  setAside(worker: WorkerCard, backend: Backend): boolean {
    const hasOther = this.#pool.workers.some((other) => other.id !== worker.id && this.#mayRun(other, backend));
    if (hasOther) this.#pool.setAside(worker, backend);
    return hasOther;
  }

  /** The queue for a job, if any worker can do it. A turn goes to the `preferred` worker if that is there. */
  queueFor(job: Job, preferred?: string): string | undefined {
    if (job.kind !== 'turn') {
      const id = this.checker();
      return id && (job.kind === 'surroundings' ? directQueue(id) : checksQueue(id));
    }
    const { workers } = this.#pool;
    const able = this.ableWorkers(job);
    if (able.length === 0) return undefined;
    if (preferred && able.some(({ id }) => id === preferred)) return directQueue(preferred);
    // Any worker of this version takes from the shared queue.
    const allAreAble = workers.every((worker) => this.mayDo(worker, job) || worker.version !== VERSION);
    return allAreAble ? SHARED_QUEUE : directQueue(able[randomInt(able.length)]?.id ?? '');
  }

  whyNoWorker(job: Job): string {
    const needsLogin = job.kind === 'turn' && this.#suitable().length > 0;
    const which = needsLogin ? `has ${job.turn.backend} with a login` : `is ready at ${this.#settings.queue}`;
    return `No worker ${which}, so this waits for one. Start it with ${howToStartWorker(this.#settings)}.`;
  }

  close(): void {
    this.#pool.releaseChecker(this.#id);
  }

  #suitable(): WorkerCard[] {
    return this.#pool.workers.filter((worker) => suits(worker, this.#settings));
  }

  #mayRun(worker: WorkerCard, backend: Backend): boolean {
    return suits(worker, this.#settings) && this.#pool.canRun(worker, backend);
  }
}
