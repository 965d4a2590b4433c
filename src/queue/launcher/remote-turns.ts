import type { TurnResult } from '../../agents/contract.ts';
import { agentBudget } from '../../gateway/limiter.ts';
import { agentName, type TurnJob, type TurnMessage, type WorkerTree } from '../../jobs/job.ts';
import { inputsFor } from '../../jobs/run-inputs.ts';
import { errorMessage, FakError } from '../../support/errors.ts';
import { Stop } from '../../support/stop.ts';
import type { ExecutorOptions } from '../executor-options.ts';
import type { JobOf } from '../jobs.ts';
import { type Done, type OrderOf, type QueueClient, unusable } from './queue-client.ts';
import { assertNoProgramLacks } from './requirements.ts';
import type { ReturnedWork } from './returned-work.ts';
import { TurnMail } from './turn-mail.ts';

/** The shell's exit code. */
const COMMAND_NOT_FOUND = 127;

/** What ended a turn, if that was the worker's machine, login or provider, and not the agent. */
function faultOfWorker({ result: { result }, worker, halt }: Done<'turn'>): Stop | undefined {
  if (result.ending === 'finished') return undefined;
  if (halt || result.ending !== 'unable') return halt;
  return new Stop(result.cause, `On ${worker.name}: ${result.detail}`, result.tail);
}

/** Has one run's turns done by workers, and keeps what they send back. */
export class RemoteTurns {
  readonly #options: ExecutorOptions;
  readonly #returned: ReturnedWork;
  readonly #connected: () => Promise<QueueClient>;
  readonly #mail = new Map<string, TurnMail>();
  readonly #turns = new Set<Promise<unknown>>();

  constructor(options: ExecutorOptions, returned: ReturnedWork, connected: () => Promise<QueueClient>) {
    this.#options = options;
    this.#returned = returned;
    this.#connected = connected;
  }

  run(job: TurnJob, onThread: (thread: string) => void, dropped?: AbortSignal): Promise<TurnResult> {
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

  async ended(): Promise<void> {
    await Promise.allSettled(this.#turns);
  }

  async #turn(job: TurnJob, onThread: (thread: string) => void, dropped?: AbortSignal): Promise<TurnResult> {
    const { logPath, allowance, workerTree, thread, ...rest } = job;
    const { history, inputs, labels, signal, onWarning } = this.#options;
    const turn: JobOf<'turn'>['turn'] = { ...rest, thread: thread && { ...thread } };
    const mail = new TurnMail(turn);
    this.#mail.set(agentName(job.caller), mail);
    try {
      const { instructions = { files: [], skills: [] } } = await inputsFor(job.backend, history, inputs);
      const client = await this.#connected();
      const { routes } = client;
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
        const done = await client.send(order);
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
