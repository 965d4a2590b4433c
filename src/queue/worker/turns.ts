import { join } from 'node:path';
import { usersFilePaths } from '../../agents/instructions/codex.ts';
import type { Executor, TurnJob, TurnMessage } from '../../jobs/job.ts';
import type { RunInputs } from '../../jobs/run-inputs.ts';
import { privateDirectory } from '../../support/files.ts';
import { blobsOf, type JobOf, type ResultOf } from '../jobs.ts';
import { type LineToRun, type RunDescription, turnLog } from '../protocol.ts';
import { downloadDirectory } from './download.ts';
import type { Mirror } from './mirror.ts';
import type { WorkerResources } from './resources.ts';

/** On the launcher an attachment is also shown at its own path. Here, that would let a job cover any file. */
const ATTACHED_AT = '/run/fak-attached';

export interface TurnsOptions {
  run: RunDescription;
  line: LineToRun;
  resources: WorkerResources;
  executor: Executor;
  mirror: Mirror;
  /** The executor's own, which are filled in before the first turn. */
  inputs: RunInputs;
  scratch: string;
  logs: string;
}

/** One run's turns on a worker. Each is read back and dropped as it ends, so the next one may be done anywhere. */
export class Turns {
  readonly #options: TurnsOptions;
  /** By ticket. */
  readonly #threads = new Map<string, string>();
  #files?: Promise<void>;

  constructor(options: TurnsOptions) {
    this.#options = options;
  }

  /** `onStart` is given the way to the turn's agent. */
  async take(
    ticket: string,
    { turn, instructions }: JobOf<'turn'>,
    dropped: AbortSignal,
    onStart: (tell: (message: TurnMessage) => Promise<boolean>) => void,
  ): Promise<ResultOf<'turn'>> {
    const { line, executor, mirror, inputs, logs } = this.#options;
    this.#files ??= this.#fetchFiles();
    await this.#files;
    // The run has the launcher's instructions, so the agent must not load those of the worker's owner.
    const owners = { name: '', text: '', inBase: false, loadedFrom: usersFilePaths() };
    if (turn.backend !== 'command')
      inputs.instructions[turn.backend] = { ...instructions, files: [...instructions.files, owners] };

    const workerTree = turn.workerTree && { ...turn.workerTree, name: ticket };
    const job = { ...this.#claimThread(turn), workerTree, logPath: join(logs, turnLog(ticket)) };
    const onThread = (thread: string): void => {
      this.#threads.set(ticket, thread);
      line.notify('thread', { ticket, thread });
    };
    try {
      const turning = executor.turn(job, onThread, dropped);
      onStart((message) => executor.tell(message));
      const result = await turning;
      if (!workerTree) return { result };
      const work = await executor.readBack(workerTree);
      if (!work.effect.fits) this.#threads.delete(ticket);
      return { result, work, pack: await mirror.pack(work.effect.fits ? blobsOf(work.effect.changes) : []) };
    } finally {
      await executor.discard(ticket);
    }
  }

  /** A thread can go on only if the run has its work. Else the agent would remember edits that are gone. */
  noteDelivered(ticket: string): void {
    const { resources, run } = this.#options;
    const thread = this.#threads.get(ticket);
    if (thread) resources.threads.set(thread, run.project);
  }

  #claimThread(turn: JobOf<'turn'>['turn']): Omit<TurnJob, 'logPath' | 'workerTree'> {
    const { resources, run } = this.#options;
    const { thread } = turn;
    if (!thread) return turn;
    if (resources.threads.get(thread.id) !== run.project)
      return { ...turn, thread: undefined, prompt: thread.promptAfresh };
    resources.threads.delete(thread.id);
    return turn;
  }

  async #fetchFiles(): Promise<void> {
    const { run, line, inputs, scratch } = this.#options;
    const copies = privateDirectory(scratch, 'copies');
    if ((await downloadDirectory(line, 'copies', copies)) === 0) return;
    inputs.copies = copies;
    inputs.attachments = run.attachments.map((each) => {
      const path = join(ATTACHED_AT, each.copy);
      return { ...each, path, realPath: path };
    });
  }
}
