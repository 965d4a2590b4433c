import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { privateDirectory } from '../support/files.ts';
import { CheckRun, type CheckRuns } from './job.ts';

/** A file that is missing or damaged only means that the check runs again. */
export function readRuns(path: string): CheckRuns | undefined {
  try {
    const stored = JSON.parse(readFileSync(path, 'utf8'));
    return z.tuple([CheckRun], CheckRun).parse(stored);
  } catch {
    return undefined;
  }
}

/** A check that could not run may well run the next time. One that moved does not belong under its key. */
export const mayBeKept = (runs: CheckRuns): boolean => runs.every(({ state, moved }) => state !== 'error' && !moved);

export function writeRuns(path: string, runs: CheckRuns): void {
  writeFileSync(`${path}.${process.pid}`, JSON.stringify(runs), { mode: 0o600 });
  renameSync(`${path}.${process.pid}`, path);
}

/** The finished checks of one run, each in a file that is named for all that it depends on. */
export class StoredChecks {
  readonly #directory: string;
  readonly #unsaved = new Map<string, CheckRuns>();

  constructor(directory: string) {
    this.#directory = directory;
  }

  /** The runs that are stored under this key, or else new ones. With no key they are neither looked up nor kept. */
  async orRun(key: string | undefined, run: () => Promise<CheckRuns>): Promise<CheckRuns> {
    if (key === undefined) return run();
    const known = readRuns(join(this.#directory, `${key}.json`));
    if (known) return known;
    const runs = await run();
    if (mayBeKept(runs)) this.#unsaved.set(key, runs);
    return runs;
  }

  /** Saves the runs that have ended, unless `inspect` throws because the trees that they ran on were damaged. */
  async saveAfter<T>(inspect: () => Promise<T>): Promise<T> {
    const ended = [...this.#unsaved];
    const found = await inspect();
    for (const [key, runs] of ended) {
      writeRuns(join(privateDirectory(this.#directory), `${key}.json`), runs);
      this.#unsaved.delete(key);
    }
    return found;
  }
}
