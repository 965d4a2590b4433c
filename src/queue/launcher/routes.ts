import { randomInt, randomUUID } from 'node:crypto';
import type { Settings } from '../../plan/settings.ts';
import { checksQueue, directQueue, SHARED_QUEUE, VERSION } from '../connection.ts';
import type { Job } from '../jobs.ts';
import { howToStartWorker, suits } from '../offers.ts';
import type { WorkerCard } from '../roster.ts';
import type { Fleet } from './fleet.ts';

/**
 * Says which worker may do which of a run's jobs. A turn can be done anywhere. All checks go to one worker, since no two
 * machines are known to be alike, and a base that fails on one proves nothing about a result that passes on another.
 */
export class Routes {
  /** How often the checks have moved to another worker. */
  moves = 0;
  readonly #id = randomUUID();
  readonly #fleet: Fleet;
  readonly #settings: Settings;
  readonly #project: string;
  #checker?: WorkerCard;

  constructor(fleet: Fleet, settings: Settings, project: string) {
    this.#fleet = fleet;
    this.#settings = settings;
    this.#project = project;
  }

  mayDo(worker: WorkerCard, job: Job): boolean {
    if (job.kind !== 'turn') return worker.id === this.#checker?.id;
    return suits(worker, this.#settings) && worker.backends.includes(job.turn.backend);
  }

  /** The queue for a job, if any worker can do it. A turn goes to the `preferred` worker if that is there. */
  queueFor(job: Job, preferred?: string): string | undefined {
    if (job.kind !== 'turn') {
      const id = this.#liveChecker()?.id;
      return id && (job.kind === 'surroundings' ? directQueue(id) : checksQueue(id));
    }
    const { workers } = this.#fleet;
    const able = workers.filter((worker) => this.mayDo(worker, job));
    if (able.length === 0) return undefined;
    if (preferred && able.some(({ id }) => id === preferred)) return directQueue(preferred);
    const allAreAble = workers.every((worker) => able.includes(worker) || worker.version !== VERSION);
    return allAreAble ? SHARED_QUEUE : directQueue(able[randomInt(able.length)]?.id ?? '');
  }

  whyNoWorker(job: Job): string {
    const needsLogin = job.kind === 'turn' && this.#suitable().length > 0;
    const which = needsLogin ? `has ${job.turn.backend} with a login` : `is ready at ${this.#settings.queue}`;
    return `No worker ${which}, so this waits for one. Start it with ${howToStartWorker(this.#settings)}.`;
  }

  close(): void {
    this.#fleet.releaseChecker(this.#id);
  }

  #suitable(): WorkerCard[] {
    return this.#fleet.workers.filter((worker) => suits(worker, this.#settings));
  }

  #liveChecker(): WorkerCard | undefined {
    const candidates = this.#suitable();
    const former = this.#checker;
    if (candidates.some(({ id }) => id === former?.id)) return former;
    const chosen = this.#fleet.chooseChecker(this.#id, this.#project, candidates);
    if (chosen && former) this.moves++;
    this.#checker = chosen ?? former;
    return chosen;
  }
}
