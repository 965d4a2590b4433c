import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Mount } from '../../sandbox/contract.ts';
import { shortDigest } from '../../support/digest.ts';
import { FakError } from '../../support/errors.ts';
import { capture } from '../../support/exec.ts';
import { privateDirectory, removeTrees } from '../../support/files.ts';
import { moveToTrash } from '../cache/cache.ts';
import { nameToBytes, splitRecords } from '../file-names.ts';
import {
  type ChangedPaths,
  type FileTree,
  isSmall,
  restoreOwnerAccess,
  type TreeStore,
  type WalkRules,
  walk,
} from './file-tree.ts';
import type { IncludedPath } from './included.ts';
import { linkToSources } from './installed-copies.ts';

const MARKER = '.fak-lower';

interface OverlayTree extends FileTree {
  /** For each mount point ('' is the root, and one outside it is absolute), its layers from the bottom up. */
  layers: Map<string, string[]>;
}

export interface OverlayOptions {
  base: string;
  /** The included directories that are mounted, not copied. */
  mounted: readonly IncludedPath[];
  /** The files in such a directory that are copies of the project's own, with their sources. */
  copiesIn: (included: IncludedPath) => Map<string, string>;
  scratch: string;
  withMounts: (mounts: Mount[]) => string[];
}

/** What an upper layer holds. Each directory in `entered` may also hide the lower layers' files. */
export function writtenInLayer(files: string, rules: WalkRules): ChangedPaths & { entered: string[] } {
  const written = new Map<string, number>();
  const gone: string[] = [];
  const entered: string[] = [];
  walk(files, (path, stats) => {
    if (rules.skip(path)) return false;
    restoreOwnerAccess(files, path, stats);
    if (stats.isFile() || stats.isSymbolicLink()) written.set(path, Number(stats.size));
    // Any other entry hides what the lower layers have at its path. That is how an overlay records a deletion.
    if (stats.isDirectory() && rules.tracked(path)) entered.push(path);
    else gone.push(path);
    return true;
  });
  return { written, gone, entered };
}

/**
 * Trees that are overlays on one checkout and on the user's dependencies. Making one copies nothing, and its top layer
 * is what was written in it, whereas a pool of clones would have to be reset and scanned for each command.
 */
export function overlayStore({ base, mounted, copiesIn, scratch, withMounts }: OverlayOptions): TreeStore<OverlayTree> {
  const filesOf = (directory: string, point: string): string =>
    join(directory, point ? `files-${shortDigest(point)}` : 'files');

  function tree(directory: string, layers: OverlayTree['layers']): OverlayTree {
    const mounts = (target: string): Mount[] =>
      [...layers].map(([point, stack]) => ({
        kind: 'overlay',
        lower: stack.slice(0, -1),
        // Each mount gets a new work directory, because the kernel may still hold the previous one.
        upper: { files: filesOf(directory, point), work: mkdtempSync(join(directory, 'work-')) },
        target: resolve(target, point),
      }));
    const files = filesOf(directory, '');
    return {
      directory,
      files,
      layers,
      mounts,
      asWorkTree() {
        const workTree = privateDirectory(directory, 'view');
        return { workTree, prefix: withMounts(mounts(workTree).slice(0, 1)) };
      },
      discard() {
        // A few small files can wait for the end of the run, which saves starting a process to delete them.
        const small = [...layers.keys()].every((point) => isSmall(filesOf(directory, point)));
        const trash = moveToTrash(scratch, directory);
        if (!small) void removeTrees([trash], { background: true });
      },
    };
  }

  /** An overlay marks a directory that was deleted and made again with an attribute that Node cannot read. */
  async function replacedDirectories(files: string, directories: string[]): Promise<string[]> {
    if (directories.length === 0) return [];
    const probe = mkdtempSync(join(scratch, 'probe-'));
    for (const directory of directories) {
      mkdirSync(nameToBytes(join(probe, directory)), { recursive: true });
      writeFileSync(nameToBytes(join(probe, directory, MARKER)), '');
    }
    const prefix = withMounts([{ kind: 'overlay', lower: [probe, files], target: probe }]);
    const { code, stdout, stderr } = await capture([...prefix, 'find', probe, '-name', MARKER, '-print0']);
    if (code !== 0) throw new FakError(`A workspace cannot be read: ${stderr}`);
    const visible = new Set(splitRecords(stdout));
    return directories.filter((directory) => !visible.has(join(probe, directory, MARKER)));
  }

  function mountPointAndLayers(included: IncludedPath): [string, string[]] {
    const { path, source, kind } = included;
    const point = kind === 'outside' ? source : path;
    const [links, copies] = [filesOf(base, point), copiesIn(included)];
    rmSync(links, { recursive: true, force: true });
    linkToSources(links, copies);
    return [point, copies.size > 0 ? [source, links] : [source]];
  }

  for (const { path } of mounted) mkdirSync(join(base, 'files', path), { recursive: true });

  return {
    root: tree(base, new Map([['', [join(base, 'files')]], ...mounted.map(mountPointAndLayers)])),

    async fork(parent, directory) {
      const layers = new Map(
        [...parent.layers].map(([point, stack]) => [point, [...stack, filesOf(directory, point)]]),
      );
      for (const point of layers.keys()) mkdirSync(filesOf(directory, point), { recursive: true });
      return tree(directory, layers);
    },

    async changedPaths(directory, rules) {
      const files = filesOf(directory, '');
      const { written, gone, entered } = writtenInLayer(files, rules);
      return { written, gone: [...gone, ...(await replacedDirectories(files, entered))] };
    },
  };
}
