import { randomUUID } from 'node:crypto';
import { digest } from '../../support/digest.ts';
import { Connection, checksQueue, directQueue, ignore } from '../connection.ts';
import { Roster, type WorkerCard } from '../roster.ts';

const opened = new Map<string, { fleet: Promise<Fleet>; users: number }>();

/** The workers at one address. The runs of one process share it, and so spread their checks evenly. */
export class Fleet {
  /** Names this process to the workers. */
  readonly id = randomUUID();
  readonly connection: Connection;
  readonly #roster: Roster;
  /** The worker that does each run's checks. */
  readonly #checkers = new Map<string, string>();

  private constructor(connection: Connection, roster: Roster) {
    this.connection = connection;
    this.#roster = roster;
  }

  /** Each call needs its `leave`. */
  static join(address: string): Promise<Fleet> {
    const shared = opened.get(address) ?? { fleet: Fleet.#open(address), users: 0 };
    opened.set(address, shared);
    shared.users++;
    shared.fleet.catch(() => opened.delete(address));
    return shared.fleet;
  }

  static async #open(address: string): Promise<Fleet> {
    const connection = await Connection.open(address);
    const forget = (worker: string): void => {
      if (!connection.isUp) return;
      for (const name of [checksQueue(worker), directQueue(worker)])
        connection.queue(name).obliterate({ force: true }).catch(ignore);
    };
    return new Fleet(connection, await Roster.open(connection, forget));
  }

  get workers(): WorkerCard[] {
    return this.#roster.workers;
  }

  /**
   * Gives a run's checks to the worker that has the fewest runs for each slot. Among equals, a project always gets the
   * same one, whose builds are warm.
   */
  chooseChecker(run: string, project: string, candidates: readonly WorkerCard[]): WorkerCard | undefined {
    this.releaseChecker(run);
    const ranked = candidates.map((card) => ({ card, load: this.#loadOf(card), rank: digest(project + card.id) }));
    const [best] = ranked.sort((a, b) => a.load - b.load || a.rank.localeCompare(b.rank));
    if (best) this.#checkers.set(run, best.card.id);
    return best?.card;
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
