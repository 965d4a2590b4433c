import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { Mount } from '../../sandbox/contract.ts';
import { isWithin, privateDirectory, removeTrees } from '../../support/files.ts';
import { isAtOrUnder } from '../file-names.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { type FileTree, restoreOwnerAccess, type TreeStore, walk } from './file-tree.ts';
import type { IncludedPath } from './included.ts';
import { listOriginals, mirror, type Originals, type PathRewriter, readManifest, signature } from './mirror.ts';
import { relocation } from './relocation.ts';

/** Files in which installers write the project's absolute path. */
const HOLDS_PROJECT_PATH = /(\.pth|\.egg-link|\/(__editable__|_editable_impl_)[^/]*\.py|\/\.?bin\/[^/]+)$/;

/** A listing takes memory for each file, so only those of the trees that were last copied are kept. */
const LISTINGS_KEPT = 3;

export interface CopiedOptions {
  base: string;
  included: readonly IncludedPath[];
  snapshot: Snapshot;
  /** The user's checkout, where the sandbox cannot put a workspace at its path. */
  movedFrom?: string;
}

/** Where each of the user's directories is in a workspace that runs at its own path. */
export function pathMoves(files: string, checkout: string, included: readonly IncludedPath[]): Map<string, string> {
  const elsewhere = included.filter(({ path, source, kind }) => kind !== 'link' && source !== join(checkout, path));
  return new Map([[checkout, files], ...elsewhere.map(({ path, source }) => [source, join(files, path)] as const)]);
}

/** Leaves what the next copy in this directory can reuse. */
function keepOnlyCopies(directory: string): void {
  for (const name of readdirSync(directory)) {
    if (!['files', 'manifest', 'private-layers'].includes(name)) rmSync(join(directory, name), { recursive: true });
  }
}

/** Trees that are whole copies. One that is discarded is kept as a spare, so that the next copy has little to write. */
export function copiedStore({ base, included, snapshot, movedFrom }: CopiedOptions): TreeStore {
  const spares = privateDirectory(base, 'spares');
  const manifestOf = (directory: string): string => join(directory, 'manifest');
  const outside = movedFrom ? [] : included.filter(({ kind }) => kind === 'outside');
  const fixedDirectory = join(base, 'checks');
  /** Nothing writes in a tree once it has been forked. The least recently used comes first. */
  const listings = new Map<string, Originals>();

  function originalsOf({ directory, files, unchanging }: FileTree): Originals {
    const listing = listings.get(directory) ?? listOriginals(files, { manifest: manifestOf(directory), unchanging });
    listings.delete(directory);
    listings.set(directory, listing);
    for (const old of [...listings.keys()].slice(0, -LISTINGS_KEPT)) listings.delete(old);
    return listing;
  }

  function tree(directory: string): FileTree {
    const files = join(directory, 'files');
    const bind = (source: string, target: string): Mount => ({ kind: 'bind', source, target, writable: true });
    return {
      directory,
      files,
      mounts: (target) => [bind(files, target), ...outside.map(({ path, source }) => bind(join(files, path), source))],
      asWorkTree: () => ({ workTree: files }),
      discard() {
        listings.delete(directory);
        keepOnlyCopies(directory);
        if (directory !== fixedDirectory) renameSync(directory, mkdtempSync(join(spares, 'copy-')));
      },
    };
  }

  function rewriter(checkout: string, parent: FileTree, copy: FileTree): PathRewriter {
    const text = relocation(pathMoves(copy.files, checkout, included).set(parent.files, copy.files));
    return {
      text,
      // Tracked files are the project's own, and stay as they are.
      appliesTo: (path) => HOLDS_PROJECT_PATH.test(path) && !snapshot.has(path),
      link(path, target) {
        if (isAbsolute(target)) return text(target);
        // A relative link that leaves the tree is resolved from the user's checkout, where its target is.
        const leaves = !isWithin(join(copy.files, dirname(path), target), copy.files);
        return leaves ? text(join(checkout, dirname(path), target)) : target;
      },
    };
  }

  return {
    root: tree(base),
    fixedDirectory,

    async fork(parent, directory, reopen) {
      const copy = tree(directory);
      if (reopen) return copy;
      const [spare] = readdirSync(spares);
      mkdirSync(dirname(directory), { recursive: true });
      // A run that was killed has not cleared up the fixed directory.
      if (existsSync(directory)) keepOnlyCopies(directory);
      else if (spare) renameSync(join(spares, spare), directory);
      const fill = (): Promise<void> =>
        mirror({
          source: parent.files,
          target: copy.files,
          manifest: manifestOf(directory),
          originals: originalsOf(parent),
          rewriter: movedFrom ? rewriter(movedFrom, parent, copy) : undefined,
        });
      // A spare is in whatever state its last command left it. If it cannot be updated, start from nothing.
      await fill().catch(async () => {
        listings.delete(parent.directory);
        await removeTrees([directory]);
        await fill();
      });
      return copy;
    },

    async changedPaths(directory, rules) {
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
        restoreOwnerAccess(files, path, stats);
        if (copied.get(path)?.[1] === signature(stats)) gone.delete(path);
        else if (stats.isFile() || stats.isSymbolicLink()) written.set(path, Number(stats.size));
        return true;
      });
      return { written, gone: [...gone].filter((path) => !isAtOrUnder(path, skipped)) };
    },
  };
}
