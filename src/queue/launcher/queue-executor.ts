import { randomUUID } from 'node:crypto';
import { basename, join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import type { TurnResult } from '../../agents/contract.ts';
import { agentBudget } from '../../gateway/limiter.ts';
import {
  type Answer,
  agentName,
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
import { inputsFor } from '../../jobs/run-inputs.ts';
import { digest } from '../../support/digest.ts';
import { errorMessage, FakError } from '../../support/errors.ts';
import { cancellation, Stop } from '../../support/stop.ts';
import { printable } from '../../support/text.ts';
import type { Warning } from '../../support/warning.ts';
import type { Withheld } from '../../support/withheld.ts';
import type { Effect } from '../../workspace/readback.ts';
import { findSources } from '../../workspace/trees/sources.ts';
import { ignore } from '../connection.ts';
import type { ExecutorOptions } from '../executor-options.ts';
import type { JobOf } from '../jobs.ts';
import { CHECK_LOG } from '../protocol.ts';
import { type Done, type Kind, type OrderOf, QueueClient, unusable } from './queue-client.ts';
import { assertNoProgramLacks } from './requirements.ts';
import { ReturnedWork } from './returned-work.ts';
import { TurnMail } from './turn-mail.ts';

/** The shell's exit code. */
const COMMAND_NOT_FOUND = 127;

/** What ended a turn, if that was the worker's machine, login or provider, and not the agent. */
function faultOfWorker({ result: { result }, worker, halt }: Done<'turn'>): Stop | undefined {
  if (result.ending === 'finished') return undefined;
  if (halt || result.ending !== 'unable') return halt;
  return new Stop(result.cause, `On ${worker.name}: ${result.detail}`, result.tail);
}

/** Has a run's jobs done by the workers of a queue. */
export class QueueExecutor implements Executor {
  readonly warnings: Warning[];
  readonly #address: string;
  readonly #options: ExecutorOptions;
  readonly #returned: ReturnedWork;
  readonly #checkLimit: LimitFunction;
  readonly #mail = new Map<string, TurnMail>();
  readonly #turns = new Set<Promise<unknown>>();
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
    const { signal } = this.#options;
    const turning = this.#turn(job, onThread, dropped)
      .catch((error: unknown): TurnResult => {
        if (signal.aborted || dropped?.aborted) return { ending: 'stopped' };
        throw error;
      })
      .finally(() => this.#turns.delete(turning));
    this.#turns.add(turning);
    return turning;
  }

  async tell({ caller, text }: TurnMessage): Promise<boolean> {
    return this.#mail.get(agentName(caller))?.send(text) ?? false;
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
    if (this.#options.signal.aborted) await Promise.allSettled(this.#turns);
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

  async #turn(job: TurnJob, onThread: (thread: string) => void, dropped?: AbortSignal): Promise<TurnResult> {
    const { logPath, allowance, workerTree, thread, ...rest } = job;
    const { history, inputs, labels, signal, onWarning } = this.#options;
    const turn: JobOf<'turn'>['turn'] = { ...rest, thread: thread && { ...thread } };
    const mail = new TurnMail(turn);
    this.#mail.set(agentName(job.caller), mail);
    try {
      const { instructions = { files: [], skills: [] } } = await inputsFor(job.backend, history, inputs);
      const { routes } = await this.#connected();
      // Other items keep the other workers busy. An item that stays on one needs one checkout and one setup, and not two.
      const home = labels?.item === undefined ? undefined : routes.checker();
      const order: OrderOf<'turn'> = {
        job: { kind: 'turn', turn, instructions },
        dropped,
        preferred: (thread && this.#returned.workerWith(thread.id)) ?? home,
        logPath,
        // A turn that starts again on another worker has only the rest of its allowance.
        budget: agentBudget({ caller: job.caller, allowance }),
        onTaken: (line, ticket) => mail.sendOver(line, ticket),
        onThread: (opened, { id }) => {
          this.#returned.noteThread(opened, id);
          onThread(opened);
        },
      };
      for (;;) {
        turn.workerTree = workerTree && this.#withReturnedWork(workerTree);
        const done = await this.#send(order);
        await this.#acceptTurn(done, workerTree);
        const { worker, result: sent } = done;
        const fault = faultOfWorker(done);
        if (!fault) return sent.result;
        const mayMove = fault.cause !== 'environment' && !signal.aborted;
        if (!mayMove || !routes.setAside(worker, job.backend)) throw fault;
        const message = `${fault.message} Other workers take its ${job.backend} turns until it is started again.`;
        onWarning({ code: 'worker_set_aside', message });
      }
    } finally {
      this.#mail.delete(agentName(job.caller));
      mail.close();
    }
  }

  #withReturnedWork(tree: WorkerTree): WorkerTree {
    const earlier = this.#returned.find(tree)?.effect;
    return earlier?.fits ? { ...tree, carried: earlier.changes } : tree;
  }

  async #acceptTurn({ result: { result, work, pack }, worker }: Done<'turn'>, tree?: WorkerTree): Promise<void> {
    if (result.ending === 'failed' && result.detail.endsWith(` ${COMMAND_NOT_FOUND}.`))
      assertNoProgramLacks(worker, result.tail);
    if (!tree || !work) return;
    await this.#returned.accept(tree, work, pack).catch((error: unknown) => {
      throw error instanceof FakError ? unusable(worker, errorMessage(error)) : error;
    });
  }
}
