import { randomUUID } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import type { RelaySubscription } from 'bullmq';
import type { Gateway } from '../../gateway/contract.ts';
import { serveAgents } from '../../gateway/gateway.ts';
import type { TurnMessage } from '../../jobs/job.ts';
import { FakError } from '../../support/errors.ts';
import { stopFor } from '../../support/stop.ts';
import { briefly, type Connection, ignore } from '../connection.ts';
import { firstIssue, Job, type JobOf } from '../jobs.ts';
import { Frame, Line } from '../line.ts';
import { type LineToRun, lineTopic, RunDescription, runTopic, TO_RUN, TO_WORKER } from '../protocol.ts';
import type { WorkerCard } from '../roster.ts';
import { RemoteLedger } from './remote-ledger.ts';
import type { WorkerResources } from './resources.ts';
import { RunExecutor } from './run-executor.ts';

type Tell = (message: TurnMessage) => Promise<boolean>;

interface OpenJob {
  dropper: AbortController;
  /** Resolves once its agent can be told something, or never will be. */
  tell: Promise<Tell>;
}

/** What a worker tells its owner of a job. */
export interface JobNote {
  project: string;
  job: JobOf<'turn' | 'check'>;
}

/** One run on a worker. It lasts as long as the line to that run, and takes all its processes with it. */
export class HostedRun {
  /** Resolves when the line is broken and nothing of the run is left. */
  readonly ended: Promise<void>;
  /** Whether the run has its checks done here. */
  checksHere = false;
  readonly #line: LineToRun;
  readonly #resources: WorkerResources;
  readonly #ledger: RemoteLedger;
  readonly #stopper = new AbortController();
  readonly #subscription: Promise<RelaySubscription>;
  readonly #jobs = new Map<string, OpenJob>();
  readonly #working = new Set<Promise<unknown>>();
  #opened?: Promise<{ run: RunDescription; executor: RunExecutor }>;
  #closed?: Promise<void>;
  #gateway?: Promise<Gateway>;

  constructor({ relay }: Connection, runId: string, resources: WorkerResources) {
    const id = randomUUID();
    setMaxListeners(0, this.#stopper.signal);
    this.#resources = resources;
    this.#subscription = relay.subscribe(lineTopic(id), ({ data }) => this.#line.receive(Frame.parse(data)));
    this.#subscription.catch(() => this.close());
    this.#line = new Line({
      id,
      own: TO_WORKER,
      theirs: TO_RUN,
      handlers: {
        stop: ({ ticket }) => (ticket === undefined ? this.#stopper : this.#jobs.get(ticket)?.dropper)?.abort(),
        cut: ({ request, refusal }) => this.#ledger.cut(request, refusal),
        tell: async ({ ticket, ...message }) => (await this.#jobs.get(ticket)?.tell)?.(message) ?? false,
      },
      publish: async (frame) => {
        await this.#subscription;
        return (await relay.publish(runTopic(runId), frame)).endpoints > 0;
      },
      onFailure: () => void this.close(),
    });
    this.#ledger = new RemoteLedger(this.#line, resources.policy);
    this.#line.broken.addEventListener('abort', () => this.#stopper.abort());
    this.ended = once(this.#line.broken, 'abort').then(() => this.#tidyUp());
  }

  get isOver(): boolean {
    return this.#line.broken.aborted;
  }

  /** Asks the run for the job that a ticket stands for, and does it. It never throws: the run hears of any fault. */
  async work(ticket: string, worker: WorkerCard, onStart: (note: JobNote) => void): Promise<void> {
    if (this.#jobs.has(ticket)) return;
    let onTurnStart: (tell: Tell) => void = ignore;
    const tell = new Promise<Tell>((resolve) => (onTurnStart = resolve));
    const dropper = new AbortController();
    this.#jobs.set(ticket, { dropper, tell });
    const working = (async () => {
      const given = await this.#line.call('take', { ticket, worker });
      if (given === undefined) return;
      const { data: job, error } = Job.safeParse(given);
      if (error) throw new FakError(`The job is not valid (${firstIssue(error)}).`);
      this.checksHere ||= job.kind !== 'turn';
      this.#opened ??= this.#open();
      const { run, executor } = await this.#opened;
      if (job.kind === 'turn' || job.kind === 'check') onStart({ project: run.root, job });
      await executor.do({ ticket, job, dropped: dropper.signal, onTurnStart });
    })();
    this.#working.add(working);
    await working.catch((error: unknown) => this.#fail(ticket, error));
    onTurnStart(async () => false);
    this.#working.delete(working);
    this.#jobs.delete(ticket);
  }

  /** The run starts this worker's jobs again elsewhere. */
  async close(): Promise<void> {
    await this.#line.close();
    await this.ended;
  }

  #fail(ticket: string, error: unknown): void {
    const { message: detail, tail } = stopFor(error);
    this.#line.notify('fail', { ticket, detail, tail });
  }

  async #open(): Promise<{ run: RunDescription; executor: RunExecutor }> {
    const line = this.#line;
    const { data: run, error } = RunDescription.safeParse(await line.call('describe', {}));
    if (error) throw new FakError(`The run's description is not valid (${firstIssue(error)}).`);
    const gateway = (): Promise<Gateway> => (this.#gateway ??= this.#startGateway(run));
    const hosting = { run, line, resources: this.#resources, gateway, signal: this.#stopper.signal };
    return new Promise((resolve, reject) => {
      this.#closed = RunExecutor.lend(hosting, async (executor) => {
        resolve({ run, executor });
        if (!line.broken.aborted) await once(line.broken, 'abort');
        await Promise.allSettled(this.#working);
      }).catch(reject);
    });
  }

  async #startGateway({ runId, labels, settings }: RunDescription): Promise<Gateway> {
    await this.#line.call('meter', {});
    const onFailure = (error: unknown): void => {
      for (const ticket of this.#jobs.keys()) this.#fail(ticket, error);
      this.#stopper.abort();
    };
    return serveAgents({ runId, labels, waitForQuota: settings.wait_for_quota, onFailure }, this.#ledger.ledger);
  }

  async #tidyUp(): Promise<void> {
    await Promise.allSettled(this.#working);
    await this.#closed;
    await this.#gateway?.then((gateway) => gateway.close(), ignore);
    await briefly(this.#subscription.then((subscription) => subscription.unsubscribe()));
  }
}
