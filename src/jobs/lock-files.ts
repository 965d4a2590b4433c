import { lstatSync, readFileSync, realpathSync } from 'node:fs';
import { join, posix } from 'node:path';
import { parentsOf } from '../workspace/file-names.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { LockFiles } from './job.ts';
import { withRealAddresses } from './registry/addresses.ts';

/** The lock files that their package manager can bring up to date when it is asked to. */
const UPDATABLE = 'package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock uv.lock go.sum Cargo.lock'.split(' ');
const ALL = [...UPDATABLE, 'bun.lock', 'poetry.lock', 'pdm.lock', 'Pipfile.lock', 'Gemfile.lock'];
const MOST_BYTES = 64 * 2 ** 20;

export const isLockFile = (path: string): boolean => ALL.includes(posix.basename(path));
export const isUpdatableLock = (path: string): boolean => UPDATABLE.includes(posix.basename(path));

/** The lock files that an install left in the directories that a tree changes, and above them. */
export function readLockFiles({ tree, snapshot }: Workspace): LockFiles {
  const directories = new Set(snapshot.changesFromBase().flatMap(({ path }) => ['', ...parentsOf(path)]));
  const root = realpathSync.native(tree.files);
  const found: LockFiles = {};
  for (const directory of directories) {
    if (directory !== '' && !snapshot.isDirectory(directory)) continue;
    if (directory !== '' && !lstatSync(join(root, directory), { throwIfNoEntry: false })?.isDirectory()) continue;
    for (const path of ALL.map((name) => posix.join(directory, name))) {
      const file = join(root, path);
      const stats = lstatSync(file, { throwIfNoEntry: false });
      // An install runs the work's own scripts, which could leave a link to a file of the user's.
      if (stats?.isFile() && stats.size <= MOST_BYTES && realpathSync.native(file) === file)
        found[path] = withRealAddresses(readFileSync(file, 'utf8'));
    }
  }
  return found;
}
