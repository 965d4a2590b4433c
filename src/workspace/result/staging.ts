import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { identify, isAlive, type ProcessId } from '../../process/identity.ts';
import { FakError } from '../../support/errors.ts';
import { listIfThere, privateDirectory, readIfThere } from '../../support/files.ts';
import type { Repository } from '../git/git.ts';
import { stateDirectory } from '../git/repository.ts';
import type { Swap } from './swap.ts';

const recordsOf = ({ gitDir }: Repository): string => join(stateDirectory(gitDir), 'applying');

const nameOf = ({ pid, started }: ProcessId): string => `${pid}-${Buffer.from(started).toString('base64url')}`;

function ownerOf(name: string): ProcessId {
  const started = Buffer.from(name.slice(name.indexOf('-') + 1), 'base64url').toString();
  return { pid: Number.parseInt(name, 10), started };
}

/**
 * The directory of one apply. It is in the working tree, so that each file takes its place by a rename. The list of
 * its swaps is in git's directory, where no result can put one.
 */
export class Staging {
  readonly directory: string;
  readonly #record: string;

  private constructor(repository: Repository, name: string) {
    this.directory = join(repository.root, `.fak-apply-${name}`);
    this.#record = join(recordsOf(repository), name);
  }

  /** Opens this process's staging, and finds those of applies that were killed. */
  static open(repository: Repository): { staging: Staging; leftovers: Staging[] } {
    const own = nameOf(identify(process.pid));
    const staging = new Staging(repository, own);
    privateDirectory(staging.#record);
    const others = listIfThere(recordsOf(repository)).filter((name) => name !== own);
    if (others.map(ownerOf).some(isAlive)) {
      staging.remove();
      throw new FakError('Another apply is at work in this checkout. Wait for it, then try again.');
    }
    const leftovers = others.map((name) => new Staging(repository, name));
    return { staging, leftovers };
  }

  /** Holds the new files and the slots. Git ignores it, so what a kill leaves enters no commit. */
  get files(): string {
    return join(this.directory, 'files');
  }

  /** Makes `files` an empty directory. */
  reset(): void {
    mkdirSync(this.directory, { recursive: true, mode: 0o700 });
    writeFileSync(join(this.directory, '.gitignore'), '*\n');
    rmSync(this.files, { recursive: true, force: true });
    this.record([]);
    mkdirSync(this.files);
  }

  slot(at: number): string {
    return join(this.files, `slot-${at}`);
  }

  record(swaps: readonly Swap[]): void {
    writeFileSync(join(this.#record, 'next'), JSON.stringify(swaps));
    renameSync(join(this.#record, 'next'), join(this.#record, 'swaps'));
  }

  /** The slots are named afresh, since the checkout may have been moved. */
  recorded(): Swap[] {
    const swaps = JSON.parse(readIfThere(join(this.#record, 'swaps')) || '[]') as Swap[];
    return swaps.map((swap, at) => ({ ...swap, slot: this.slot(at) }));
  }

  remove(): void {
    for (const path of [this.files, this.directory, this.#record]) rmSync(path, { recursive: true, force: true });
  }
}
