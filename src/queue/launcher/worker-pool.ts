import { randomUUID } from 'node:crypto';
import type { Backend } from '../../plan/assignment.ts';
import { digest } from '../../support/digest.ts';
import { Connection, checksQueue, directQueue, ignore } from '../connection.ts';
import { Roster, type WorkerCard } from '../roster.ts';

const opened = new Map<string, { pool: Promise<WorkerPool>; users: number }>();

/** The workers at one address. The runs of one process share it, and so spread their checks evenly. */
export class WorkerPool {
  /** Names this process to the workers. */
  readonly id = randomUUID();
  readonly connection: Connection;
  readonly #roster: Roster;
  /** The worker that does each run's checks. */
  readonly #checkers = new Map<string, string>();
  /** Each as a worker's id and the backend whose login or provider has failed there. */
  readonly #setAside = new Set<string>();
  /** The workers that have been given a run's checks, the latest last. */
  #chosen: string[] = [];

  private constructor(connection: Connection, roster: Roster) {
    this.connection = connection;
    this.#roster = roster;
  }

  /** Each call needs its `leave`. */
  static join(address: string): Promise<WorkerPool> {
    const shared = opened.get(address) ?? { pool: WorkerPool.#open(address), users: 0 };
    opened.set(address, shared);
    shared.users++;
    shared.pool.catch(() => opened.delete(address));
    return shared.pool;
  }

  static async #open(address: string): Promise<WorkerPool> {
    const connection = await Connection.open(address);
    const forget = (worker: string): void => {
      if (!connection.isUp) return;
      for (const name of [checksQueue(worker), directQueue(worker)])
        connection.queue(name).obliterate({ force: true }).catch(ignore);
    };
    return new WorkerPool(connection, await Roster.open(connection, forget));
  }

  get workers(): WorkerCard[] {
    return this.#roster.workers;
  }

  canRun({ id, backends }: WorkerCard, backend: Backend): boolean {
    return backends.includes(backend) && !this.#setAside.has(`${id} ${backend}`);
  }

  setAside({ id }: WorkerCard, backend: Backend): void {
    this.#setAside.add(`${id} ${backend}`);
  }

  /**
   * Gives a run's checks to the worker that has the fewest runs for each slot. Among equals, it is the one that has gone
   * longest without a new run, since its runs are nearest their end. A project's first run always gets the same one,
   * whose builds are warm.
   */
  chooseChecker(run: string, project: string, candidates: readonly WorkerCard[]): WorkerCard | undefined {
    this.releaseChecker(run);
    const [best] = candidates.toSorted(
      (a, b) =>
        this.#loadOf(a) - this.#loadOf(b) ||
        this.#chosen.indexOf(a.id) - this.#chosen.indexOf(b.id) ||
        digest(project + a.id).localeCompare(digest(project + b.id)),
    );
    if (!best) return undefined;
    this.#checkers.set(run, best.id);
    this.#chosen = [...this.#chosen.filter((id) => id !== best.id), best.id];
    return best;
  }

  releaseChecker(run: string): void {
    this.#checkers.delete(run);
  }

  async leave(): Promise<void> {
    const shared = opened.get(this.connection.address);
    if (!shared || --shared.users > 0) return;
    opened.delete(this.connection.address);
    this.#roster.close();
    await this.connection.close();
  }

  /** A card may be a moment old, so this process counts its own runs itself. */
  #loadOf({ id, runs, slots }: WorkerCard): number {
    const ofOthers = Object.entries(runs).reduce(
      (sum, [launcher, count]) => sum + (launcher === this.id ? 0 : count),
      0,
    );
    const own = [...this.#checkers.values()].filter((worker) => worker === id).length;
    return (ofOthers + own + 1) / slots;
  }
}
