import { spawn } from 'node:child_process';

export interface Captured {
  /** Undefined when the program did not start or a signal ended it. */
  code: number | undefined;
  stdout: Buffer;
  stderr: string;
}

export interface CaptureOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer;
  /** It is ended after this many milliseconds. */
  timeout?: number;
}

/** The variables for a tool such as `find` or `cp`. The user's PATH may lead to one that takes other options. */
export const systemToolsFirst = (): NodeJS.ProcessEnv => ({ PATH: `/usr/bin:/bin:${process.env.PATH}` });

/**
 * Runs a trusted program to its end. It has a process group of its own, so that Ctrl-C cannot cut it short. A run
 * makes some thirty of these calls, and with execa a small run takes a quarter more CPU time.
 */
export function capture(
  [file = '', ...args]: readonly string[],
  { input, ...options }: CaptureOptions = {},
): Promise<Captured> {
  const child = spawn(file, args, {
    ...options,
    detached: true,
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
  });
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  child.stdout?.on('data', (chunk: Buffer) => stdout.push(chunk));
  child.stderr?.on('data', (chunk: Buffer) => stderr.push(chunk));
  child.stdin?.on('error', () => {}).end(input);
  return new Promise((resolve) => {
    child.on('error', ({ message }) => resolve({ code: undefined, stdout: Buffer.alloc(0), stderr: message }));
    child.on('close', (code) =>
      resolve({ code: code ?? undefined, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() }),
    );
  });
}
