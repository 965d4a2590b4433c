import { appendFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { privateDirectory } from '../../support/files.ts';
import { Stop } from '../../support/stop.ts';
import { oneLine, printable } from '../../support/text.ts';
import type { Connection } from '../connection.ts';
import type { ExecutorOptions } from '../executor-options.ts';
import { type Job, objectsOf } from '../jobs.ts';
import { type Handlers, Line } from '../line.ts';
import {
  CHECK_LOG,
  type LineToWorker,
  lineTopic,
  type RunDescription,
  TO_RUN,
  TO_WORKER,
  turnLog,
} from '../protocol.ts';
import type { WorkerCard } from '../roster.ts';
import type { Dispatcher, Holder, OpenOrder } from './dispatcher.ts';
import { Downloads } from './downloads.ts';
import { WorkerMetering } from './metering.ts';

/** A little more than a worker's own log keeps. */
const MOST_LOG_BYTES = 40 * 2 ** 20;

export interface LinkOptions extends Omit<ExecutorOptions, 'onTaken'> {
  connection: Connection;
  dispatcher: Dispatcher;
  describe: () => Promise<RunDescription>;
  onTaken: (order: OpenOrder, worker: WorkerCard) => void;
}

/** Answers one worker's calls. It is told only what the jobs that it has taken need. */
export class WorkerLink implements Holder {
  readonly line: LineToWorker;
  readonly #options: LinkOptions;
  readonly #downloads: Downloads;
  readonly #metering: WorkerMetering;
  #card?: WorkerCard;

  constructor(id: string, options: LinkOptions) {
    const { connection, dispatcher, history, scratch, gateway } = options;
    // This machine has failed, as on a full disk.
    const onFailure = (error: unknown): void => dispatcher.failAll(error);
    this.#options = options;
    this.#downloads = new Downloads(history.repository, scratch);
    this.#metering = new WorkerMetering({
      line: () => this.line,
      workerName: () => this.#worker.name,
      orders: () => dispatcher.heldBy(this),
      openLedger: async () => (await gateway()).ledger,
      onHalt: (halt) => dispatcher.haltTurnsOf(this, halt),
    });
    this.line = new Line({
      id,
      own: TO_RUN,
      theirs: TO_WORKER,
      handlers: { ...this.#metering.handlers, ...this.#handlers() },
      publish: async (frame) => (await connection.relay.publish(lineTopic(id), frame)).endpoints > 0,
      onFailure,
    });
    this.line.broken.addEventListener('abort', () => {
      try {
        this.#metering.chargeAbandoned();
        dispatcher.release(this);
      } catch (error) {
        onFailure(error);
      }
    });
  }

  hangUp(): void {
    void this.line.close();
  }

  stop(ticket?: string): void {
    this.line.notify('stop', { ticket });
  }

  get #worker(): WorkerCard {
    if (!this.#card) throw new Error('This worker has taken no job.');
    return this.#card;
  }

  #held(ticket: string): OpenOrder | undefined {
    return this.#options.dispatcher.heldBy(this).find((order) => order.ticket === ticket);
  }

  #handlers(): Omit<Handlers<typeof TO_RUN>, keyof WorkerMetering['handlers']> {
    const { dispatcher, settings, inputs, onTaken, onWarning } = this.#options;
    const describe = async (): Promise<RunDescription> => {
      if (!this.#card) throw new Error('This worker has taken no job.');
      return this.#options.describe();
    };
    const end = (ticket: string, how: (order: OpenOrder) => void): void => {
      const order = this.#held(ticket);
      if (!order) return;
      this.#metering.chargeAbandoned(order);
      how(order);
    };
    return {
      take: ({ ticket, worker }) => {
        const order = dispatcher.take(ticket, this, worker);
        if (!order) return undefined;
        this.#card = worker;
        onTaken(order, worker);
        // The worker has to hear of the job before anything that is about it.
        setImmediate(() => order.onTaken?.(this.line, ticket));
        return order.job;
      },
      describe,
      pack: async ({ ticket, has }) => {
        const { base, launchBase, refs } = await describe();
        const start = [base, launchBase?.commit ?? base, ...refs.map(({ id }) => id)];
        if (ticket === undefined) return this.#downloads.pack(start, has);
        const order = this.#held(ticket);
        if (!order) throw new Error('This worker holds no such job.');
        const { commits, blobs } = objectsOf(order.job);
        return this.#downloads.pack([...commits, ...blobs], [base, ...has]);
      },
      files: ({ of }) => {
        const jobs = dispatcher.heldBy(this).map(({ job }) => job);
        const needsThem = (job: Job): boolean =>
          of === 'copies' ? job.kind === 'turn' : job.kind === 'check' && job.check.options?.heldOut === true;
        if (!jobs.some(needsThem)) throw new Error('This worker holds no job that needs these files.');
        return this.#downloads.filesUnder(of === 'copies' ? inputs?.copies : settings.holdout);
      },
      read: ({ file, offset }) => this.#downloads.read(file, offset),
      log: ({ name, base64 }) => this.#appendToLog(name, base64),
      warn: ({ code, message }) =>
        onWarning({ code: oneLine(code, 40), message: `On ${this.#worker.name}: ${oneLine(message, 1000)}` }),
      thread: ({ ticket, thread }) => this.#held(ticket)?.onThread?.(thread, this.#worker),
      finish: ({ ticket, result }) => end(ticket, (order) => dispatcher.finish(order, result)),
      fail: ({ ticket, detail, tail }) => {
        const [first = '', ...others] = printable(detail).split('\n');
        const more = [...others, printable(tail ?? '')].join('\n').trim().slice(-3000) || undefined;
        const stop = new Stop('environment', `On ${this.#worker.name}: ${oneLine(first, 1000)}`, more);
        end(ticket, (order) => dispatcher.fail(order, stop));
      },
    };
  }

  #appendToLog(name: string, base64: string): void {
    const { dispatcher, logs } = this.#options;
    const turn = dispatcher.heldBy(this).find(({ ticket }) => turnLog(ticket) === name);
    const path = this.#card && CHECK_LOG.test(name) ? join(logs, name) : turn?.logPath;
    if (!path || (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MOST_LOG_BYTES) return;
    privateDirectory(dirname(path));
    appendFileSync(path, Buffer.from(base64, 'base64'), { mode: 0o600 });
  }
}
