import { FakError, usageError } from '../support/errors.ts';
import { readIfThere } from '../support/files.ts';

export class NoKeyError extends FakError {}

/** A file of an agent's settings. The parser's own message is left out, since it quotes what may be a key. */
export function readSettings(path: string, format: string, parse: (text: string) => unknown): Record<string, unknown> {
  const text = readIfThere(path);
  try {
    return { ...(text?.trim() ? (parse(text) as object) : {}) };
  } catch (error) {
    const line = (error as { line?: number }).line;
    throw usageError(`${path} is not valid ${format}${line ? ` (line ${line})` : ''}. Mend it and try again.`);
  }
}

export function variablesMatching(pattern: RegExp, env: NodeJS.ProcessEnv = process.env): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && pattern.test(name) ? [[name, value]] : [])),
  );
}

/** Runs the user's own command for a key. It runs outside the sandbox, where the stores that it reads are in sight. */
export async function keyFromHelper(setting: string, argv: string[], cwd: string): Promise<string> {
  const { capture } = await import('../support/exec.ts');
  const { code, stdout } = await capture(argv, { cwd });
  const key = stdout.toString().trim();
  if (code !== 0 || !key) throw new NoKeyError(`${setting} gave no key (exit ${code}). Run it by hand to see why.`);
  return key;
}

export function managedError(title: string, setting: string, path: string): FakError {
  return usageError(
    `${path} sets ${setting}, which would take ${title} round fak's token cap, tool-call policy or sandbox. Use another backend, or ask whoever manages this machine.`,
  );
}
