import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { privateDirectory } from '../support/files.ts';
import { CheckRun, type CheckRuns } from './job.ts';

/** Finished runs of checks, each in a file that is named for all that it depends on. */
export class StoredChecks {
  readonly #directory: string;

  constructor(directory: string) {
    this.#directory = directory;
  }

  /** The runs that are stored under this key, or else new ones. With no key they are neither looked up nor kept. */
  async orRun(key: string | undefined, run: () => Promise<CheckRuns>): Promise<CheckRuns> {
    if (key === undefined) return run();
    const known = this.#read(key);
    if (known) return known;
    const runs = await run();
    this.#write(key, runs);
    return runs;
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

  /** A check that could not run may well run the next time, so it is not kept. */
  #write(key: string, runs: CheckRuns): void {
    if (runs.some(({ state }) => state === 'error')) return;
    const path = join(privateDirectory(this.#directory), `${key}.json`);
    writeFileSync(`${path}.${process.pid}`, JSON.stringify(runs), { mode: 0o600 });
    renameSync(`${path}.${process.pid}`, path);
  }
}
