import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { Mount } from '../../sandbox/contract.ts';
import { isWithin, privateDirectory, removeTrees } from '../../support/files.ts';
import { isAtOrUnder } from '../file-names.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { type FileTree, type TreeStore, unlock, walk } from './file-tree.ts';
import { type Adaptation, mirror, readManifest, signature } from './mirror.ts';
import type { Provided } from './provided.ts';
import { relocation } from './relocation.ts';

/** Files in which installers write the project's absolute path. */
const NAMES_ITS_HOME = /(\.pth|\.egg-link|\/(__editable__|_editable_impl_)[^/]*\.py|\/\.?bin\/[^/]+)$/;

export interface CopiedOptions {
  base: string;
  provided: readonly Provided[];
  snapshot: Snapshot;
  /** The user's checkout, where the sandbox cannot put a workspace at its path. */
  movedFrom?: string;
}

/** Where each of the user's directories is in a workspace that runs at its own path. */
export function movesTo(files: string, checkout: string, provided: readonly Provided[]): Map<string, string> {
  const elsewhere = provided.filter(({ path, source, kind }) => kind !== 'link' && source !== join(checkout, path));
  return new Map([[checkout, files], ...elsewhere.map(({ path, source }) => [source, join(files, path)] as const)]);
}

/** Trees that are whole copies. One that is discarded is kept as a spare, so that the next copy is mostly there. */
export function copiedStore({ base, provided, snapshot, movedFrom }: CopiedOptions): TreeStore {
  const spares = privateDirectory(base, 'spares');
  const manifestOf = (directory: string): string => join(directory, 'manifest');
  const outside = movedFrom ? [] : provided.filter(({ kind }) => kind === 'outside');

  function tree(directory: string): FileTree {
    const files = join(directory, 'files');
    const bind = (source: string, target: string): Mount => ({ kind: 'bind', source, target, writable: true });
    return {
      directory,
      files,
      mounts: (target) => [bind(files, target), ...outside.map(({ path, source }) => bind(join(files, path), source))],
      asWorkTree: () => ({ workTree: files }),
      discard() {
        for (const name of readdirSync(directory)) {
          if (name !== 'files' && name !== 'manifest') rmSync(join(directory, name), { recursive: true });
        }
        renameSync(directory, mkdtempSync(join(spares, 'copy-')));
      },
    };
  }

  function adaptation(checkout: string, parent: FileTree, copy: FileTree): Adaptation {
    const text = relocation(movesTo(copy.files, checkout, provided).set(parent.files, copy.files));
    return {
      text,
      // Tracked files are the project's own, and stay as they are.
      appliesTo: (path) => NAMES_ITS_HOME.test(path) && !snapshot.has(path),
      link(path, target) {
        if (isAbsolute(target)) return text(target);
        // One that leaves the tree, for a sibling project or to come back in, means what it means in the checkout.
        const leaves = !isWithin(join(copy.files, dirname(path), target), copy.files);
        return leaves ? text(join(checkout, dirname(path), target)) : target;
      },
    };
  }

  return {
    root: tree(base),

    async fork(parent, directory, reopen) {
      const copy = tree(directory);
      if (reopen) return copy;
      const [spare] = readdirSync(spares);
      mkdirSync(dirname(directory), { recursive: true });
      if (spare) renameSync(join(spares, spare), directory);
      const fill = (): Promise<void> =>
        mirror({
          source: parent.files,
          target: copy.files,
          manifest: manifestOf(directory),
          ancestry: manifestOf(parent.directory),
          adaptation: movedFrom ? adaptation(movedFrom, parent, copy) : undefined,
        });
      // A spare is as its last user left it, and may be past mending.
      await fill().catch(() => removeTrees([directory]).then(fill));
      return copy;
    },

    async touched(directory, rules) {
      const { files } = tree(directory);
      const copied = readManifest(manifestOf(directory));
      const written = new Map<string, number>();
      const gone = new Set(copied.keys());
      const skipped = new Set<string>();
      walk(files, (path, stats) => {
        if (rules.skip(path)) {
          skipped.add(path);
          return false;
        }
        unlock(files, path, stats);
        if (copied.get(path)?.[1] === signature(stats)) gone.delete(path);
        else if (stats.isFile() || stats.isSymbolicLink()) written.set(path, Number(stats.size));
        return true;
      });
      return { written, gone: [...gone].filter((path) => !isAtOrUnder(path, skipped)) };
    },
  };
}
