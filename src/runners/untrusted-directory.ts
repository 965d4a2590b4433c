import { closeSync, constants, fstatSync, opendirSync, openSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode, unlessMissing } from '../support/errors.ts';
import { isWithin } from '../support/files.ts';
import { grouped } from '../support/text.ts';

export const MAX_REPORT_MB = 64;
const MAX_TOTAL_MB = 128;
const MAX_FILES = 100_000;
const MB = 2 ** 20;

/**
 * Reads a directory that a check could write, once its processes have ended. It follows no link, waits on no pipe, and
 * throws where it cannot return a whole file. No error holds a path of this machine.
 */
export class UntrustedDirectory {
  readonly #path: string;
  readonly #counted = new Set<string>();
  #bytes = 0;

  /** `path` has no link in it, unless the check has put one there. */
  constructor(path: string) {
    this.#path = path;
  }

  #withoutLinks(name: string): string {
    const path = join(this.#path, name);
    if (!isWithin(path, this.#path)) throw new Error('it lies outside the tree');
    // One answer for both, or the message would tell whether a link's target exists.
    const realPath = unlessMissing(() => realpathSync.native(path));
    if (realPath !== path) throw new Error('it is missing, or reached through a link');
    return path;
  }

  #explaining<T>(name: string, read: () => T): T {
    try {
      return read();
    } catch (error) {
      throw new Error(`${name}: ${errorCode(error) ?? (error as Error).message}`);
    }
  }

  names(): string[] {
    return this.#explaining('the directory of reports', () => {
      const directory = opendirSync(this.#withoutLinks('.'));
      try {
        const names: string[] = [];
        for (let entry = directory.readSync(); entry; entry = directory.readSync()) {
          if (names.push(entry.name) > MAX_FILES) throw new Error(`it has over ${grouped(MAX_FILES)} files`);
        }
        return names.sort();
      } finally {
        directory.closeSync();
      }
    });
  }

  read(name: string): string {
    return this.#explaining(name, () => {
      const fd = openSync(this.#withoutLinks(name), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      try {
        const stats = fstatSync(fd);
        if (!stats.isFile()) throw new Error('it is not a regular file');
        if (stats.size > MAX_REPORT_MB * MB) throw new Error(`it is larger than ${MAX_REPORT_MB} MB`);
        if (!this.#counted.has(name)) this.#bytes += stats.size;
        this.#counted.add(name);
        if (this.#bytes > MAX_TOTAL_MB * MB) throw new Error(`the reports together are larger than ${MAX_TOTAL_MB} MB`);
        return readFileSync(fd, 'utf8');
      } finally {
        closeSync(fd);
      }
    });
  }
}
