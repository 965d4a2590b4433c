import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { lazy } from './collections.ts';

const packageRoot = lazy((): string => {
  let root = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(root, 'package.json'))) root = dirname(root);
  return root;
});

/** A file that ships with fak, from the bundle and from the source alike. */
export const packageFile = (...segments: string[]): string => join(packageRoot(), ...segments);

/** The program and arguments that start fak again. */
export function ownCommand(...args: string[]): [string, string[]] {
  return [process.execPath, [packageFile('bin', 'fak.js'), ...args]];
}

export function isProgram(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Relative entries of PATH are left out: they would lead into the repository. */
export function findProgram(name: string, path: string = process.env.PATH ?? ''): string | undefined {
  return path
    .split(delimiter)
    .filter((directory) => isAbsolute(directory))
    .map((directory) => join(directory, name))
    .find(isProgram);
}
