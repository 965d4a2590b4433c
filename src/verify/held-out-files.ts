import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { usageError } from '../support/errors.ts';
import { isWithin } from '../support/files.ts';
import { grouped } from '../support/text.ts';
import type { Repository } from '../workspace/git/git.ts';

const MOST_FILES = 20_000;

/** The files under `--holdout`, by their paths from it. */
export function heldOutFiles(directory: string): string[] {
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory())
    throw usageError(
      `--holdout ${directory} is not a directory. Give one that holds tests at their paths in the repository.`,
    );
  const names = readdirSync(directory, { recursive: true, encoding: 'utf8' });
  if (names.length > MOST_FILES)
    throw usageError(`--holdout ${directory} has over ${grouped(MOST_FILES)} files. Give only the tests.`);
  const files = names.filter((name) => statSync(join(directory, name), { throwIfNoEntry: false })?.isFile());
  if (files.length === 0) throw usageError(`--holdout ${directory} holds no file.`);
  return files;
}

/** Refuses held-out files that are not there, or that agents would get with the repository. */
export function assertHeldOut(directory: string | undefined, { root }: Repository): void {
  if (directory === undefined) return;
  heldOutFiles(directory);
  const real = realpathSync.native(directory);
  if (isWithin(real, root) || isWithin(root, real))
    throw usageError(`--holdout ${directory} overlaps the working tree, which agents can read. Move it outside.`);
}
