import { accessSync, type BigIntStats, chmodSync, lstatSync, readdirSync } from 'node:fs';
import type { Mount } from '../../sandbox/contract.ts';
import { errorCode } from '../../support/errors.ts';
import { isText, nameFromBytes, nameToBytes } from '../file-names.ts';
import type { GitOptions } from '../git/git.ts';

const REPLACEMENT_CHARACTER = '\ufffd';
/** Below these, going through a directory costs less than starting a process for it, or mounting it. */
const SMALL = { entries: 100, bytes: 2 ** 20 };

/** What was written in a tree since it was forked. */
export interface ChangedPaths {
  /** Files and links, with their sizes. */
  written: Map<string, number>;
  /** Files and directories that were deleted or replaced. A path may be in `written` as well. */
  gone: string[];
}

/** A private tree of files. It lives in one directory, and can be opened again after a crash. */
export interface FileTree {
  directory: string;
  /** Holds at least the files that were written in it. */
  files: string;
  /** Directories that hold only links to files which never change. */
  unchanging?: readonly string[];
  /** The mounts that show it at `target`. */
  mounts(target: string): Mount[];
  /** The options with which our own git can write in it. */
  asWorkTree(): GitOptions;
  discard(): void;
}

/** A way to make private trees: as overlays where the sandbox can mount them, else as copies. */
export interface TreeStore<Tree extends FileTree = FileTree> {
  /** The run's base with the included paths. Nothing runs in it. */
  root: Tree;
  /** A directory whose files stay when its tree is discarded, so that trees can take turns at one path. */
  fixedDirectory?: string;
  /** A tree that starts with the files of `parent`. With `reopen`, the tree that was left in `directory`. */
  fork(parent: Tree, directory: string, reopen?: boolean): Promise<Tree>;
  /** Works without the parent tree, so also after a crash. */
  changedPaths(directory: string, rules: WalkRules): Promise<ChangedPaths>;
}

export interface WalkRules {
  /** Paths that are not looked at. */
  skip(path: string): boolean;
  /** Directories that held files at the start, and so may have lost some. */
  tracked(directory: string): boolean;
}

/** Text is much quicker than bytes, and nearly every path is text. */
const asArgument = (path: string): string | Buffer => (isText(path) ? path : nameToBytes(path));

/** The names in a directory, also those that are not UTF-8. One that is gone, or that we may not read, has none. */
export function namesIn(directory: string): string[] {
  try {
    const names = readdirSync(asArgument(directory));
    if (!names.some((name) => name.includes(REPLACEMENT_CHARACTER))) return names;
    return readdirSync(asArgument(directory), { encoding: 'buffer' }).map(nameFromBytes);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EACCES'].includes(errorCode(error) ?? '')) return [];
    throw error;
  }
}

/** Visits everything under `root`, following no link. It enters a directory when `visit` returns true. */
export function walk(root: string, visit: (path: string, stats: BigIntStats) => boolean, under = ''): void {
  // A tree that is gone must not pass for an empty one.
  if (!under) accessSync(root);
  for (const name of namesIn(`${root}/${under}`)) {
    const path = under + name;
    const stats = lstatSync(asArgument(`${root}/${path}`), { bigint: true, throwIfNoEntry: false });
    if (stats && visit(path, stats) && stats.isDirectory()) walk(root, visit, `${path}/`);
  }
}

/** Whether a directory, with all under it, is within the limits. It looks no further than that. */
export function isSmall(directory: string, limits = SMALL): boolean {
  const left = { ...limits };
  const fits = (parent: string): boolean => {
    const names = namesIn(parent);
    left.entries -= names.length;
    if (left.entries < 0) return false;
    return names.every((name) => {
      const stats = lstatSync(asArgument(`${parent}/${name}`), { throwIfNoEntry: false });
      left.bytes -= stats?.size ?? 0;
      return left.bytes >= 0 && (!stats?.isDirectory() || fits(`${parent}/${name}`));
    });
  };
  return fits(directory);
}

/** In a tree of our own, gives back the rights that a command took from a file's owner. */
export function restoreOwnerAccess(root: string, path: string, stats: BigIntStats): void {
  const needed = stats.isDirectory() ? 0o700 : stats.isFile() ? 0o400 : 0;
  const mode = Number(stats.mode);
  if ((mode & needed) !== needed) chmodSync(nameToBytes(`${root}/${path}`), (mode & 0o777) | needed);
}
