import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { shortDigest } from '../journal/layout.ts';
import { privateDirectory, removeTrees } from '../support/files.ts';
import { type FileTree, type TreeStore, walk } from './file-tree.ts';
import { mirror, readManifest, signature } from './mirror.ts';
import type { Provided } from './provided.ts';

export interface CopiedOptions {
  base: string;
  provided: readonly Provided[];
  /** Given where commands run at a workspace's own path, so that links into the checkout have to be moved there. */
  relink?: { checkout: string; isTracked(path: string): boolean };
}

/** Trees that are whole copies. One that is discarded is kept as a spare, so that the next copy is mostly there. */
export async function copiedStore({ base, provided, relink }: CopiedOptions): Promise<TreeStore> {
  const spares = privateDirectory(base, 'spares');
  const manifestOf = (directory: string): string => join(directory, 'manifest');

  function tree(directory: string): FileTree {
    const files = join(directory, 'files');
    return {
      directory,
      files,
      mounts: (target) => [{ kind: 'bind', source: files, target, writable: true }],
      asWorkTree: () => ({ workTree: files }),
      discard() {
        for (const name of readdirSync(directory)) {
          if (name !== 'files' && name !== 'manifest') rmSync(join(directory, name), { recursive: true });
        }
        renameSync(directory, mkdtempSync(join(spares, 'copy-')));
      },
    };
  }

  const root = tree(base);
  for (const { path, source, isDirectory } of provided) {
    if (isDirectory) await mirror(source, join(root.files, path), join(base, `manifest-${shortDigest(path)}`));
  }

  return {
    root,

    async fork(parent, directory, reopen) {
      const copy = tree(directory);
      if (reopen) return copy;
      const [spare] = readdirSync(spares);
      mkdirSync(dirname(directory), { recursive: true });
      if (spare) renameSync(join(spares, spare), directory);
      const moves = relink && { ...relink, from: parent === root ? relink.checkout : parent.files, to: copy.files };
      const fill = (): Promise<void> => mirror(parent.files, copy.files, manifestOf(directory), moves);
      // A spare may hold directories that its last user locked.
      await fill().catch(() => removeTrees([directory]).then(fill));
      return copy;
    },

    async touched(directory, rules) {
      const missing = readManifest(manifestOf(directory));
      const written = new Map<string, number>();
      const skipped: string[] = [];
      walk(tree(directory).files, (path, stats) => {
        if (rules.skip(path)) {
          skipped.push(`${path}/`);
          missing.delete(path);
          return false;
        }
        if (missing.get(path)?.[1] === signature(stats)) missing.delete(path);
        else if (stats.isFile() || stats.isSymbolicLink()) written.set(path, Number(stats.size));
        return true;
      });
      return {
        written,
        gone: [...missing.keys()].filter((path) => !skipped.some((unseen) => path.startsWith(unseen))),
      };
    },
  };
}
