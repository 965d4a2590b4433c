import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Mount } from '../../sandbox/contract.ts';
import { shortDigest } from '../../support/digest.ts';
import { FakError, unlessMissing } from '../../support/errors.ts';
import { capture } from '../../support/exec.ts';
import { privateDirectory, removeTrees } from '../../support/files.ts';
import { moveToTrash } from '../cache/cache.ts';
import { nameToBytes, splitRecords } from '../file-names.ts';
import { type FileTree, type TreeStore, unlock, walk } from './file-tree.ts';
import type { Provided } from './provided.ts';

const MARKER = '.fak-lower';
const LITTLE_BYTES = 2 ** 20;
const BYTES_PER_ENTRY = 2 ** 14;

interface LayeredTree extends FileTree {
  /** For each mount point ('' is the root, and one outside it is absolute), its layers from the bottom up. */
  layers: Map<string, string[]>;
}

export interface LayeredOptions {
  base: string;
  /** The provided directories that are mounted, not copied. */
  mounted: readonly Provided[];
  scratch: string;
  withMounts: (mounts: Mount[]) => string[];
}

/** A few small files can wait for the end of the run, which saves starting a process to delete them. */
function holdsLittle(files: string): boolean {
  let room = LITTLE_BYTES;
  unlessMissing(() =>
    walk(files, (_, { size }) => {
      room -= Number(size) + BYTES_PER_ENTRY;
      return room > 0;
    }),
  );
  return room > 0;
}

/** Trees that are overlays on one checkout and on the user's dependencies: making one copies nothing. */
export function layeredStore({ base, mounted, scratch, withMounts }: LayeredOptions): TreeStore<LayeredTree> {
  const filesOf = (directory: string, point: string): string =>
    join(directory, point ? `files-${shortDigest(point)}` : 'files');

  function tree(directory: string, layers: LayeredTree['layers']): LayeredTree {
    const mounts = (target: string): Mount[] =>
      [...layers].map(([point, stack]) => ({
        kind: 'layers',
        lower: stack.slice(0, -1),
        // The kernel may still be letting go of the last mount's work directory.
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
        return { workTree, within: withMounts(mounts(workTree).slice(0, 1)) };
      },
      discard() {
        const small = [...layers.keys()].every((point) => holdsLittle(filesOf(directory, point)));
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
    const enter = withMounts([{ kind: 'layers', lower: [probe, files], target: probe }]);
    const { code, stdout, stderr } = await capture([...enter, 'find', probe, '-name', MARKER, '-print0']);
    if (code !== 0) throw new FakError(`A workspace cannot be read: ${stderr}`);
    const showing = new Set(splitRecords(stdout));
    return directories.filter((directory) => !showing.has(join(probe, directory, MARKER)));
  }

  for (const { path } of mounted) mkdirSync(join(base, 'files', path), { recursive: true });

  return {
    root: tree(
      base,
      new Map([
        ['', [join(base, 'files')]],
        ...mounted.map(({ path, source, kind }): [string, string[]] => [kind === 'outside' ? source : path, [source]]),
      ]),
    ),

    async fork(parent, directory) {
      const layers = new Map(
        [...parent.layers].map(([point, stack]) => [point, [...stack, filesOf(directory, point)]]),
      );
      for (const point of layers.keys()) mkdirSync(filesOf(directory, point), { recursive: true });
      return tree(directory, layers);
    },

    async touched(directory, rules) {
      const files = filesOf(directory, '');
      const written = new Map<string, number>();
      const gone: string[] = [];
      const entered: string[] = [];
      walk(files, (path, stats) => {
        if (rules.skip(path)) return false;
        unlock(files, path, stats);
        if (stats.isFile() || stats.isSymbolicLink()) written.set(path, Number(stats.size));
        // Whatever is here, a whiteout above all, hides a directory of the same name, or a file.
        if (stats.isDirectory() && rules.tracked(path)) entered.push(path);
        else gone.push(path);
        return true;
      });
      return { written, gone: [...gone, ...(await replacedDirectories(files, entered))] };
    },
  };
}
