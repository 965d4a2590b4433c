import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shortDigest } from '../../support/digest.ts';
import { privateDirectory } from '../../support/files.ts';

/**
 * Commands of which something was seen on the base, in this run or an earlier one. Each task has its own checks, so a
 * command counts by its first words: `make test T=a` stands for `make test T=b`.
 */
export class SeenCommands {
  readonly #directory: string;
  readonly #words: number | undefined;

  /** Without `words`, the whole command counts. */
  constructor(directory: string, words?: number) {
    this.#directory = directory;
    this.#words = words;
  }

  has(command: string): boolean {
    return existsSync(join(this.#directory, this.#nameOf(command)));
  }

  add(command: string): void {
    writeFileSync(join(privateDirectory(this.#directory), this.#nameOf(command)), '');
  }

  #nameOf(command: string): string {
    return shortDigest(command.trim().split(/\s+/, this.#words).join(' '));
  }
}
