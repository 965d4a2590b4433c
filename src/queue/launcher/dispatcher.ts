import { randomUUID } from 'node:crypto';
import type { AgentBudget } from '../../gateway/contract.ts';
import { Stop } from '../../support/stop.ts';
import type { Warning } from '../../support/warning.ts';
import { briefly, directQueue, ignore, SHARED_QUEUE, SILENT_SECONDS, VERSION } from '../connection.ts';
import type { Job } from '../jobs.ts';
import type { LineToWorker, Ticket } from '../protocol.ts';
import type { WorkerCard } from '../roster.ts';
import { otherVersion } from '../suitability.ts';
import type { Routes } from './routes.ts';
import type { WorkerPool } from './worker-pool.ts';

/** A job that takes this many workers down with it will not do better on the next. */
const MOST_STARTS = 5;
/** How long a turn waits for one particular worker before it is offered to others. */
const PATIENCE_SECONDS = 10;
/** After a stop, how long a worker has to hand in what its agent had done. */
const STOP_MS = 15_000;
/** After a stop, how long a worker has to report its surroundings. */
const LAST_LOOK_MS = 2000;

/** One worker, for as long as its line to this run holds. */
export interface Holder {
  hangUp(): void;
  /** Ends one job, or with no ticket all. */
  stop(ticket?: string): void;
}

/** A job, with what the run needs to follow it. Only `job` goes to the worker. */
export interface Order {
  job: Job;
  dropped?: AbortSignal;
  /** The worker that has the turn's thread, or the run's files. */
  preferred?: string;
  /** Of a turn. */
  logPath?: string;
  budget?: AgentBudget;
  onTaken?(line: LineToWorker, ticket: string): void;
  onThread?(thread: string, worker: WorkerCard): void;
}

export interface Delivery {
  result: unknown;
  worker: WorkerCard;
  /** Why the worker's login or provider could not go on with a turn. */
  halt?: Stop;
}

export interface OpenOrder extends Order {
  ticket: string;
  /** Where its ticket lies, and for how many seconds it has. */
  offer?: { queue: string; seconds: number };
  taken?: { holder: Holder } & Omit<Delivery, 'result'>;
  starts: number;
  resolve(delivery: Delivery): void;
  reject(error: unknown): void;
}

export interface DispatcherOptions {
  pool: WorkerPool;
  routes: Routes;
  signal: AbortSignal;
  onWarning: (warning: Warning) => void;
}

/** Keeps a ticket on the queue for each of a run's jobs that no worker holds. Only the last worker to take one can end it. */
export class Dispatcher {
  readonly id = randomUUID();
  readonly #options: DispatcherOptions;
  readonly #open = new Set<OpenOrder>();
  readonly #withdrawals = new Set<Promise<unknown>>();
  readonly #clock: NodeJS.Timeout;
  #secondsDown = 0;

  constructor(options: DispatcherOptions) {
    this.#options = options;
    this.#clock = setInterval(() => this.#tick(), 1000);
    options.signal.addEventListener('abort', this.#stop);
    this.#nameOtherVersions();
  }

  async send(order: Order): Promise<Delivery> {
    const { signal } = this.#options;
    const { dropped } = order;
    dropped?.throwIfAborted();
    // A stopped run still looks at the surroundings, to keep the results of the checks that have ended.
    if (order.job.kind !== 'surroundings') signal.throwIfAborted();
    let drop = ignore;
    return new Promise<Delivery>((resolve, reject) => {
      const open: OpenOrder = { ...order, ticket: randomUUID(), starts: 0, resolve, reject };
      drop = () => this.#end(open, open.ticket);
      dropped?.addEventListener('abort', drop);
      this.#open.add(open);
      this.#offer(open);
      if (signal.aborted) this.#giveUpIn(open, open.offer ? LAST_LOOK_MS : 0);
    }).finally(() => dropped?.removeEventListener('abort', drop));
  }

  /** BullMQ hands a ticket out again when its worker stalls. That worker has then lost all its jobs. */
  take(ticket: string, holder: Holder, worker: WorkerCard): OpenOrder | undefined {
    const order = [...this.#open].find((each) => each.ticket === ticket);
    if (!order || order.taken?.holder === holder || !this.#options.routes.mayDo(worker, order.job)) return undefined;
    const former = order.taken;
    order.taken = { holder, worker };
    this.#options.routes.noteTaken(worker, order.job);
    if (former) this.#lose(order, former.worker);
    former?.holder.hangUp();
    return this.#open.has(order) ? order : undefined;
  }

  heldBy(holder: Holder): OpenOrder[] {
    return [...this.#open].filter(({ taken }) => taken?.holder === holder);
  }

  finish(order: OpenOrder, result: unknown): void {
    this.#open.delete(order);
    if (order.taken) order.resolve({ result, worker: order.taken.worker, halt: order.taken.halt });
  }

  /** Ends the turns of a worker whose login or provider has failed. It still hands in what they had done. */
  haltTurnsOf(holder: Holder, halt: Stop): void {
    for (const { job, ticket, taken } of this.heldBy(holder)) {
      if (job.kind !== 'turn' || !taken) continue;
      taken.halt ??= halt;
      holder.stop(ticket);
    }
  }

  fail(order: OpenOrder, error: unknown): void {
    if (!this.#open.delete(order)) return;
    this.#withdraw(order);
    order.reject(this.#endingOf(order)?.reason ?? error);
  }

  failAll(error: unknown): void {
    for (const order of this.#open) this.fail(order, error);
  }

  /** The jobs of a worker whose line is broken start again. */
  release(holder: Holder): void {
    for (const order of this.heldBy(holder)) {
      if (order.taken) this.#lose(order, order.taken.worker);
      order.taken = undefined;
      order.preferred = undefined;
      this.#withdraw(order);
      if (this.#open.has(order)) this.#offer(order);
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#clock);
    this.#options.signal.removeEventListener('abort', this.#stop);
    this.failAll(new Stop('cancelled', 'The run has ended.'));
    await briefly(Promise.all(this.#withdrawals));
  }

  #lose(order: OpenOrder, { name }: WorkerCard): void {
    if (this.#endingOf(order) || ++order.starts >= MOST_STARTS) {
      const detail = `One job lost its worker ${MOST_STARTS} times, the last being ${name}. See what they printed.`;
      return this.fail(order, new Stop('environment', detail));
    }
    this.#warn('worker_lost', `The worker ${name} was lost, so its jobs start again.`);
  }

  #tick(): void {
    const { connection } = this.#options.pool;
    this.#secondsDown = connection.isUp ? 0 : this.#secondsDown + 1;
    if (this.#secondsDown === SILENT_SECONDS / 2)
      this.#warn('queue_down', `Redis at ${connection.address} cannot be reached, so this waits for it.`);
    if (!connection.isUp) return;
    this.#nameOtherVersions();
    for (const order of this.#open) if (!order.taken) this.#offer(order);
  }

  /** BullMQ ignores a ticket that it has already, so this only adds one that Redis has lost, or that has to move. */
  #offer(order: OpenOrder): void {
    const { pool, routes } = this.#options;
    const { job, offer } = order;
    const queue = this.#queueFor(order);
    if (queue !== offer?.queue) this.#withdraw(order);
    if (queue === undefined) return this.#warn('no_worker', routes.whyNoWorker(job));
    order.offer ??= { queue, seconds: 0 };
    const ticket: Ticket = { run: this.id, ticket: order.ticket, launcher: pool.id };
    const options = { jobId: order.ticket, priority: routes.priorityOf(job) };
    pool.connection.queue(queue).add(job.kind, ticket, options).catch(ignore);
  }

  /** A turn that was offered to one worker stays there for a while, as long as that worker can do it. */
  #queueFor(order: OpenOrder): string | undefined {
    const { routes } = this.#options;
    const { job, offer } = order;
    if (job.kind === 'turn' && offer && offer.queue !== SHARED_QUEUE) {
      const isAble = routes.ableWorkers(job).some(({ id }) => directQueue(id) === offer.queue);
      if (isAble && ++offer.seconds < PATIENCE_SECONDS) return offer.queue;
      order.preferred = undefined;
    }
    return routes.queueFor(job, order.preferred);
  }

  #withdraw(order: OpenOrder): void {
    if (!order.offer) return;
    const removing = this.#options.pool.connection.queue(order.offer.queue).remove(order.ticket).catch(ignore);
    this.#withdrawals.add(removing);
    void removing.then(() => this.#withdrawals.delete(removing));
    order.offer = undefined;
    order.ticket = randomUUID();
  }

  #nameOtherVersions(): void {
    for (const worker of this.#options.pool.workers)
      if (worker.version !== VERSION) this.#warn('worker_version', otherVersion(worker));
  }

  #warn(code: string, message: string): void {
    if (!this.#options.signal.aborted) this.#options.onWarning({ code, message });
  }

  #endingOf({ dropped }: OpenOrder): AbortSignal | undefined {
    return [this.#options.signal, dropped].find((signal) => signal?.aborted);
  }

  readonly #stop = (): void => {
    for (const order of this.#open) this.#end(order);
  };

  #end(order: OpenOrder, ticket?: string): void {
    order.taken?.holder.stop(ticket);
    if (order.taken && order.job.kind === 'turn') this.#giveUpIn(order, STOP_MS);
    else this.fail(order, undefined);
  }

  #giveUpIn(order: OpenOrder, ms: number): void {
    const giveUp = (): void => {
      // Hanging up also charges what the worker has in flight.
      if (this.#open.has(order)) order.taken?.holder.hangUp();
      this.fail(order, undefined);
    };
    setTimeout(giveUp, this.#options.pool.connection.isUp ? ms : 0).unref();
  }
}
