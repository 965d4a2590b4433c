import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { privateDirectory } from '../support/files.ts';
import { CheckRun, type CheckRuns } from './job.ts';

/** Finished runs of checks, each in a file that is named for all that it depends on. */
export class StoredChecks {
  readonly #directory: string;
  readonly #unsaved = new Map<string, CheckRuns>();

  constructor(directory: string) {
    this.#directory = directory;
  }

  /** The runs that are stored under this key, or else new ones. With no key they are neither looked up nor kept. */
  async orRun(key: string | undefined, run: () => Promise<CheckRuns>): Promise<CheckRuns> {
    if (key === undefined) return run();
    const known = this.#read(key);
    if (known) return known;
    const runs = await run();
    // A check that could not run may well run the next time.
    if (runs.every(({ state }) => state !== 'error')) this.#unsaved.set(key, runs);
    return runs;
  }

  /** Saves the runs that have ended, unless `inspect` throws because the trees that they ran on were damaged. */
  async saveAfter<T>(inspect: () => Promise<T>): Promise<T> {
    const ended = [...this.#unsaved];
    const found = await inspect();
    for (const [key, runs] of ended) {
      const path = join(privateDirectory(this.#directory), `${key}.json`);
      writeFileSync(`${path}.${process.pid}`, JSON.stringify(runs), { mode: 0o600 });
      renameSync(`${path}.${process.pid}`, path);
      this.#unsaved.delete(key);
    }
    return found;
  }

  /** A file that is missing or damaged only means that the check runs again. */
  #read(key: string): CheckRuns | undefined {
    try {
      return z
        .tuple([CheckRun], CheckRun)
        .parse(JSON.parse(readFileSync(join(this.#directory, `${key}.json`), 'utf8')));
    } catch {
      return undefined;
    }
  }
}
