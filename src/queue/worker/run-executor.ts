import type { AgentContext } from '../../agents/contract.ts';
import type { Executor, TurnMessage } from '../../jobs/job.ts';
import { isIsolated } from '../../jobs/limits.ts';
import { LocalExecutor, type LocalOptions } from '../../jobs/local-executor.ts';
import type { RunInputs } from '../../jobs/run-inputs.ts';
import { withExecutor } from '../../jobs/standalone.ts';
import { privateDirectory } from '../../support/files.ts';
import { trimIfDue } from '../../workspace/cache/cache.ts';
import { Snapshot } from '../../workspace/git/snapshot.ts';
import { type Relocate, relocation } from '../../workspace/trees/relocation.ts';
import { type Job, type JobOf, objectsOf } from '../jobs.ts';
import type { LineToRun, RunDescription } from '../protocol.ts';
import { downloadDirectory } from './download.ts';
import { LogSender } from './log-sender.ts';
import { Mirror } from './mirror.ts';
import { settingsFor, type WorkerResources } from './resources.ts';
import { Turns } from './turns.ts';

export interface Hosting {
  run: RunDescription;
  line: LineToRun;
  resources: WorkerResources;
  gateway: AgentContext['gateway'];
  signal: AbortSignal;
}

/** A job that a worker has taken. */
export interface Taken {
  ticket: string;
  job: Job;
  dropped: AbortSignal;
  onTurnStart: (tell: (message: TurnMessage) => Promise<boolean>) => void;
}

/** Does one run's jobs with a `LocalExecutor` on a mirror of its repository. */
export class RunExecutor {
  readonly #hosting: Hosting;
  readonly #mirror: Mirror;
  /** A command that names the launcher's checkout has to find the job's files there. */
  readonly #relocate: Relocate;
  readonly #leadsChecks = new Set<string>();
  #opened?: { executor: Executor; turns: Turns; logs: LogSender; holdout: string };
  #heldOutFiles?: Promise<unknown>;

  private constructor(hosting: Hosting, mirror: Mirror) {
    this.#hosting = hosting;
    this.#mirror = mirror;
    this.#relocate = relocation(new Map([[hosting.run.root, mirror.repository.root]]));
  }

  /** Lends `work` the executor, and leaves no workspace behind. */
  static async lend(hosting: Hosting, work: (executor: RunExecutor) => Promise<void>): Promise<void> {
    const { run, line, resources, gateway, signal } = hosting;
    const mirror = await Mirror.open(run, line);
    const lent = new RunExecutor(hosting, mirror);
    const chosen = settingsFor(resources.settings, run);
    const [setup, agent_command] = [chosen.setup, chosen.agent_command].map((text) => text && lent.#relocate(text));
    const { repository } = mirror;
    const settings = { ...chosen, setup, agent_command };
    const open = (options: LocalOptions): Promise<Executor> => lent.#open(options);
    await withExecutor({ repository, settings, signal, gateway, open }, () => work(lent));
    trimIfDue(repository);
  }

  /** Does a job, and hands in its result. */
  async do(taken: Taken): Promise<void> {
    const { ticket, job, dropped, onTurnStart } = taken;
    if (!this.#opened) throw new Error('The executor is not open');
    const { executor, turns, logs } = this.#opened;
    await this.#mirror.fetch(ticket, objectsOf(job));
    const result = await logs.during(async () => {
      switch (job.kind) {
        case 'surroundings':
          return executor.surroundings();
        case 'check':
          return this.#check(job, dropped);
        case 'ask':
          return executor.ask({ tree: job.tree, command: this.#relocate(job.command) });
        case 'lockFiles':
          return executor.lockFiles({ tree: job.tree, command: job.command && this.#relocate(job.command) });
        case 'turn':
          return turns.take(ticket, job, dropped, onTurnStart);
      }
    });
    await this.#hosting.line.call('finish', { ticket, result });
    turns.noteDelivered(ticket);
  }

  async #check({ check, isLeads }: JobOf<'check'>, dropped: AbortSignal): Promise<unknown> {
    const command = this.#relocate(check.command);
    if (isLeads) this.#leadsChecks.add(command);
    if (check.options?.heldOut) {
      this.#heldOutFiles ??= downloadDirectory(this.#hosting.line, 'holdout', this.#opened?.holdout ?? '');
      await this.#heldOutFiles;
    }
    return this.#opened?.executor.check({ ...check, command }, dropped);
  }

  async #open(options: LocalOptions): Promise<Executor> {
    const { run, line, resources } = this.#hosting;
    const { scratch, settings } = options;
    const mirror = this.#mirror;
    const logs = privateDirectory(scratch, 'logs');
    const holdout = privateDirectory(scratch, 'holdout');
    const inputs: RunInputs = { instructions: {}, attachments: [] };
    const executor = await LocalExecutor.open({
      ...options,
      settings: { ...settings, holdout },
      logs,
      inputs,
      isLent: true,
      labels: run.labels,
      launchBase: run.launchBase && (await Snapshot.read(mirror.repository, run.launchBase)),
      isLeadsCheck: (command) => this.#leadsChecks.has(command),
      limits: {
        slots: resources.slots,
        checks: isIsolated(settings) ? resources.isolatedChecks : resources.otherChecks,
      },
    });
    for (const warning of executor.warnings) line.notify('warn', warning);
    const turns = new Turns({ run, line, resources, executor, mirror, inputs, scratch, logs });
    this.#opened = { executor, turns, logs: new LogSender(line, logs), holdout };
    return executor;
  }
}
