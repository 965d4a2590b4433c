import type { ChildProcess } from 'node:child_process';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { stripVTControlCharacters } from 'node:util';
import { type AwakeTimer, awakeTimeout } from '../support/suspension.ts';
import { LineBlocks, OutputLog } from './output-log.ts';
import { redactor } from './redact.ts';

/** How long the output may stay open after the command has ended, held by a process that it left behind. */
const LINGER_MS = 1000;
const LAST_WORDS_BYTES = 500;
export const CANNOT_RUN = 126;

export interface Supervision {
  input?: string;
  logPath: string;
  signal?: AbortSignal;
  timeoutMs?: number;
  /** Ends the command when its last words match and it then says nothing for this long. */
  idle?: { lastWords: RegExp; ms: number };
  /** Gets standard output in blocks of whole lines. */
  onStdout?: (lines: string) => void;
  /** Kept out of the log, beside the environment's keys and the agents' logins. */
  secrets?: string[];
}

/** A command line, and a way to kill every process that it starts. */
export interface ProcessTree {
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Gets the child, which has a spare pipe on descriptor 3. */
  watch(child: ChildProcess): { kill(): void; cleanUp(): Promise<void> | void };
  /** Watches the command's memory and processes until the function that it returns is called. */
  limit?(child: ChildProcess, onExcess: (reason: string) => void): () => void;
}

export interface Exit {
  code: number;
  /** Set if fak killed it, with the reason. */
  cut?: 'timeout' | 'aborted' | 'idle';
  /** The sandbox failed before the command began. The code is then 126, as for any command that cannot run. */
  unstarted?: boolean;
  /** The end of what it printed. */
  output: string;
}

/** For a process that a signal ended, 128 plus the signal's number. It rejects if the process did not start. */
export async function exitCode(child: ChildProcess): Promise<number> {
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}

/** Runs a command to its end, with its output in a bounded log. Nothing that it started outlives it. */
export async function supervise(tree: ProcessTree, options: Supervision): Promise<Exit> {
  if (options.signal?.aborted) return { code: 1, cut: 'aborted', output: '' };
  const redact = redactor(options.secrets);
  const log = new OutputLog(options.logPath, redact);
  const [file = '', ...args] = tree.argv;
  const child = spawn(file, args, { cwd: tree.cwd, env: tree.env, detached: true, stdio: Array(4).fill('pipe') });
  const processes = tree.watch(child);

  let cut: Exit['cut'];
  let outputError: unknown;
  const stop = (why: Exit['cut']): void => {
    cut ??= why;
    processes.kill();
  };
  const abort = (): void => stop('aborted');
  options.signal?.addEventListener('abort', abort);
  const timer = options.timeoutMs === undefined ? undefined : awakeTimeout(() => stop('timeout'), options.timeoutMs);
  let excess: string | undefined;
  const endLimit = tree.limit?.(child, (reason) => {
    excess = reason;
    processes.kill();
  });

  let idleTimer: AwakeTimer | undefined;
  const noteOutput = (chunk: Buffer): void => {
    const words = stripVTControlCharacters(chunk.subarray(-LAST_WORDS_BYTES).toString()).trim();
    if (!options.idle || !words) return;
    idleTimer?.cancel();
    if (options.idle.lastWords.test(words)) idleTimer = awakeTimeout(() => stop('idle'), options.idle.ms);
  };

  const drained = [child.stdout, child.stderr].map((stream) => {
    const onStdout = stream === child.stdout ? options.onStdout : undefined;
    const blocks = new LineBlocks((block) => {
      try {
        log.write(block);
        onStdout?.(redact(block.toString()));
      } catch (error) {
        outputError ??= error;
        abort();
      }
    });
    stream?.on('data', (chunk: Buffer) => blocks.push(chunk)).on('data', noteOutput);
    return new Promise<void>((resolve) => stream?.on('close', resolve)).then(() => blocks.end());
  });
  // A command need not read its input.
  child.stdin?.on('error', () => {}).end(options.input);

  try {
    const code = await exitCode(child).catch((error: Error) => log.write(Buffer.from(`${error.message}\n`)));
    timer?.cancel();
    endLimit?.();
    await processes.cleanUp();
    const linger = awakeTimeout(() => {
      for (const stream of child.stdio) stream?.destroy();
    }, LINGER_MS);
    await Promise.all(drained);
    linger.cancel();
    if (excess) log.write(Buffer.from(`[fak killed this command: ${excess}]\n`));
    const output = log.close();
    if (outputError) throw outputError;
    return code === undefined ? { code: CANNOT_RUN, unstarted: true, output } : { code, cut, output };
  } finally {
    timer?.cancel();
    idleTimer?.cancel();
    endLimit?.();
    options.signal?.removeEventListener('abort', abort);
  }
}
