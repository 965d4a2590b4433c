import { Stop } from '../../support/stop.ts';
import { oneLine } from '../../support/text.ts';
import type { ExecutorOptions } from '../executor-options.ts';
import { firstIssue, RESULTS, type ResultOf } from '../jobs.ts';
import type { WorkerCard } from '../roster.ts';
import { projectOf } from './description.ts';
import { type Delivery, Dispatcher, type Order } from './dispatcher.ts';
import { Routes } from './routes.ts';
import { WorkerLinks } from './worker-links.ts';
import { WorkerPool } from './worker-pool.ts';

export type Kind = keyof typeof RESULTS;
export type OrderOf<Of extends Kind> = Order & { job: { kind: Of } };

export interface Done<Of extends Kind> extends Delivery {
  result: ResultOf<Of>;
  /** How often the run's checks have moved to another worker so far. */
  moves: number;
}

export const unusable = ({ name }: WorkerCard, why: string): Stop =>
  new Stop('environment', `What the worker ${name} sent back cannot be used: ${oneLine(why, 400)}.`);

/** One run's end of the queue. */
export class QueueClient {
  readonly routes: Routes;
  readonly #pool: WorkerPool;
  readonly #dispatcher: Dispatcher;
  readonly #links: WorkerLinks;

  private constructor(options: ExecutorOptions, pool: WorkerPool) {
    const { settings, history, signal, onWarning } = options;
    this.#pool = pool;
    this.routes = new Routes(pool, settings, projectOf(history.repository));
    this.#dispatcher = new Dispatcher({ pool, routes: this.routes, signal, onWarning });
    this.#links = new WorkerLinks(options, pool.connection, this.#dispatcher);
  }

  static async open(address: string, options: ExecutorOptions): Promise<QueueClient> {
    return new QueueClient(options, await WorkerPool.join(address));
  }

  async send<Of extends Kind>(order: OrderOf<Of>): Promise<Done<Of>> {
    const { result, worker, halt } = await this.#dispatcher.send(order);
    const parsed = RESULTS[order.job.kind as Of].safeParse(result);
    if (!parsed.success) throw unusable(worker, firstIssue(parsed.error));
    return { result: parsed.data as ResultOf<Of>, worker, halt, moves: this.routes.moves };
  }

  async close(): Promise<void> {
    await Promise.all([this.#dispatcher.close(), this.#links.close()]);
    this.routes.close();
    await this.#pool.leave();
  }
}
