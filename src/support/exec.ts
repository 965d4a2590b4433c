import { execa } from 'execa';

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
}

/** Runs a trusted program to its end. It has a process group of its own, so that Ctrl-C cannot cut it short. */
export async function capture(
  [file = '', ...args]: readonly string[],
  options: CaptureOptions = {},
): Promise<Captured> {
  const result = await execa(file, args, {
    ...options,
    stdin: options.input === undefined ? 'ignore' : 'pipe',
    extendEnv: options.env === undefined,
    detached: true,
    encoding: 'buffer',
    maxBuffer: 2 ** 31,
    reject: false,
    stripFinalNewline: false,
  });
  const bytes = (data: Uint8Array = new Uint8Array()): Buffer => Buffer.from(data.buffer, data.byteOffset, data.length);
  return {
    code: result.exitCode,
    stdout: bytes(result.stdout),
    stderr: bytes(result.stderr).toString() || (result.shortMessage ?? ''),
  };
}
