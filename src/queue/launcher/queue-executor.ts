import { randomUUID } from 'node:crypto';
import { basename, join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import type { TurnResult } from '../../agents/contract.ts';
import {
  type Answer,
  type CheckJob,
  type CheckRuns,
  type Executor,
  type LockFiles,
  type ReadBack,
  type TreeData,
  type TurnJob,
  type TurnMessage,
  type WithheldQuery,
  type WorkerTree,
} from '../../jobs/job.ts';
import { LocalExecutor } from '../../jobs/local-executor.ts';
import { isLockFile } from '../../jobs/lock-files.ts';
import { digest } from '../../support/digest.ts';
import { cancellation } from '../../support/stop.ts';
import { printable } from '../../support/text.ts';
import type { Warning } from '../../support/warning.ts';
import type { Withheld } from '../../support/withheld.ts';
import type { Effect } from '../../workspace/readback.ts';
import { findSources } from '../../workspace/trees/sources.ts';
import { ignore } from '../connection.ts';
import type { ExecutorOptions } from '../executor-options.ts';
import { CHECK_LOG } from '../protocol.ts';
import { type Done, type Kind, type OrderOf, QueueClient, unusable } from './queue-client.ts';
import { RemoteTurns } from './remote-turns.ts';
import { assertNoProgramLacks } from './requirements.ts';
import { ReturnedWork } from './returned-work.ts';

/** Has a run's jobs done by the workers of a queue. */
export class QueueExecutor implements Executor {
  readonly warnings: Warning[];
  readonly #address: string;
  readonly #options: ExecutorOptions;
  readonly #returned: ReturnedWork;
  readonly #checkLimit: LimitFunction;
  readonly #turns: RemoteTurns;
  readonly #salt = randomUUID();
  #client?: Promise<QueueClient>;
  #local?: Promise<LocalExecutor>;
  #isClosed = false;

  private constructor(address: string, options: ExecutorOptions, warnings: Warning[]) {
    const { settings, history, limits, returnedWork = options.scratch } = options;
    const { check_concurrency } = settings;
    this.warnings = warnings;
    this.#address = address;
    this.#options = options;
    this.#returned = new ReturnedWork(history, returnedWork);
    this.#turns = new RemoteTurns(options, this.#returned, () => this.#connected());
    this.#checkLimit = check_concurrency ? (limits?.checks ?? pLimit(check_concurrency)) : pLimit(Infinity);
  }

  static async open(address: string, options: ExecutorOptions): Promise<QueueExecutor> {
    const { history, checkoutStatus } = options;
    const { warnings } = await findSources(history.repository, history.base, checkoutStatus);
    return new QueueExecutor(address, options, warnings);
  }

  async check(check: CheckJob, dropped?: AbortSignal): Promise<CheckRuns> {
    // Only this machine has what is withheld. Such a run is never evidence: it only names what the base lacks.
    if (check.options?.letIn) return (await this.#here()).check(check, dropped);
    const { logs, history, isLeadsCheck } = this.#options;
    const job = { kind: 'check' as const, check, isLeads: isLeadsCheck?.(check.command) ?? false };
    const { result: runs, worker, moves } = await this.#checkLimit(() => this.#send({ job, dropped }));
    const isUsersOwn = check.tree.commit === history.base.commit && !job.isLeads;
    for (const run of runs) {
      const name = basename(run.log_path);
      if (!CHECK_LOG.test(name)) throw unusable(worker, 'it names a log that is none');
      const here = { log_path: join(logs, name), tail: printable(run.tail), ended_at: Date.now() };
      if (run.state === 'error' && isUsersOwn) assertNoProgramLacks(worker, run.tail);
      Object.assign(run, here, { moved: moves > 0 || undefined });
    }
    return runs;
  }

  /** Changes when the checks move to another worker, and never changes back. */
  async surroundings(): Promise<string> {
    const { result, worker, moves } = await this.#send({ job: { kind: 'surroundings' } });
    return digest(JSON.stringify([result, worker.id, moves, moves > 0 && this.#salt]));
  }

  async withheld(query: WithheldQuery): Promise<Withheld[]> {
    return (await this.#here()).withheld(query);
  }

  async ask({ tree, command }: { tree: TreeData; command: string }): Promise<Answer> {
    const { result } = await this.#send({ job: { kind: 'ask', tree, command } });
    return { ...result, output: printable(result.output) };
  }

  async lockFiles({ tree, command }: { tree: TreeData; command?: string }): Promise<LockFiles | undefined> {
    const { result, worker } = await this.#send({ job: { kind: 'lockFiles', tree, command } });
    if (Object.keys(result ?? {}).every(isLockFile)) return result;
    throw unusable(worker, 'it names a lock file that is none');
  }

  turn(job: TurnJob, onThread: (thread: string) => void, dropped?: AbortSignal): Promise<TurnResult> {
    return this.#turns.run(job, onThread, dropped);
  }

  tell(message: TurnMessage): Promise<boolean> {
    return this.#turns.tell(message);
  }

  async readBack(tree: WorkerTree): Promise<ReadBack> {
    const unchanged = { fits: true as const, changes: tree.carried, dropped: [] };
    return this.#returned.find(tree) ?? { effect: unchanged, cwd: this.#options.history.repository.root };
  }

  async salvage(tree: WorkerTree): Promise<Effect | undefined> {
    return this.#returned.find(tree)?.effect;
  }

  async discard(name: string): Promise<void> {
    this.#returned.discard(name);
  }

  async close(): Promise<void> {
    if (this.#options.signal.aborted) await this.#turns.ended();
    this.#isClosed = true;
    await (await this.#client?.catch(ignore))?.close();
    await (await this.#local)?.close();
  }

  #here(): Promise<LocalExecutor> {
    this.#local ??= LocalExecutor.open(this.#options);
    return this.#local;
  }

  /** It connects for the first job, so that what needs none, such as `cancel` after a crash, needs no Redis. */
  async #connected(): Promise<QueueClient> {
    if (this.#isClosed) throw cancellation();
    this.#client ??= QueueClient.open(this.#address, this.#options);
    return this.#client;
  }

  async #send<Of extends Kind>(order: OrderOf<Of>): Promise<Done<Of>> {
    return (await this.#connected()).send(order);
  }
}
