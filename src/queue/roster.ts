import * as z from 'zod';
import { Backend } from '../plan/assignment.ts';
import { Settings } from '../plan/settings.ts';
import { oneLine } from '../support/text.ts';
import { type Connection, SILENT_SECONDS } from './connection.ts';

export const Id = z.string().regex(/^[\w-]{1,64}$/);
export const WORKER_NAME = /^\w[\w.:@-]{0,79}$/;

/** What a worker says of itself. Later versions must keep the first three keys, so that any launcher can name them. */
export const WorkerCard = z.object({
  id: Id,
  name: z.string().regex(WORKER_NAME),
  version: z.string().transform((version) => oneLine(version, 40)),
  slots: z.int().min(1).catch(1),
  /** The agents that it has a login for. */
  backends: z.array(Backend).catch([]),
  /** What its owner lets into the sandbox. */
  allows: Settings.pick({ env: true, allow_ports: true, allow_read: true, network: true }).catch({
    env: [],
    allow_ports: [],
    network: 'none',
  }),
  /** How many runs it checks for, by their launcher. */
  runs: z.record(z.string(), z.int()).catch({}),
  /** How many runs have come to it since it started. */
  arrivals: z.int().min(0).catch(0),
});
export type WorkerCard = z.infer<typeof WorkerCard>;

const TOPIC = 'workers';
export const ANNOUNCE_MS = 2000;

export async function announce({ relay }: Connection, card: WorkerCard): Promise<void> {
  await relay.publish(`${TOPIC}.${card.id}`, card, { retain: SILENT_SECONDS * 1000 });
}

export async function announceLeaving({ relay }: Connection, id: string): Promise<void> {
  await relay.deleteRetained(`${TOPIC}.${id}`);
  await relay.publish(`${TOPIC}.${id}`, null);
}

/** The workers that have been heard from lately. */
export class Roster {
  readonly #heard = new Map<string, { card: WorkerCard; silentSeconds: number }>();
  readonly #clock: NodeJS.Timeout;

  private constructor(onGone: (id: string) => void) {
    this.#clock = setInterval(() => {
      for (const [id, worker] of this.#heard) {
        if (++worker.silentSeconds < SILENT_SECONDS) continue;
        this.#heard.delete(id);
        onGone(id);
      }
    }, 1000).unref();
  }

  /** `onGone` is told of a worker that fell silent without a goodbye. */
  static async open({ relay }: Connection, onGone: (id: string) => void): Promise<Roster> {
    const roster = new Roster(onGone);
    await relay.subscribe(`${TOPIC}.*`, ({ topic, data }) => roster.#hear(topic, data, 0));
    for (const { topic, data, expiresAt } of await relay.getRetained()) {
      // Clocks differ, so the age of a card is only trusted so far.
      const age = SILENT_SECONDS - (expiresAt - Date.now()) / 1000;
      roster.#hear(topic, JSON.parse(data), Math.min(Math.max(0, age), SILENT_SECONDS / 2));
    }
    return roster;
  }

  get workers(): WorkerCard[] {
    return [...this.#heard.values()].map(({ card }) => card).sort((a, b) => a.name.localeCompare(b.name));
  }

  close(): void {
    clearInterval(this.#clock);
  }

  #hear(topic: string, data: unknown, silentSeconds: number): void {
    const card = WorkerCard.safeParse(data).data;
    if (card) this.#heard.set(card.id, { card, silentSeconds });
    else this.#heard.delete(topic.slice(TOPIC.length + 1));
  }
}
