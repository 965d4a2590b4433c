import { posix } from 'node:path';
import { memoised } from '../../support/collections.ts';

/** Files of one tree. Paths are relative to the repository's root. Each call may cost a process; reads in one tick are batched. */
export interface TreeReader {
  /** Undefined when the path is absent or not a file. A symlink reads as its target's content. */
  read(path: string): Promise<string | undefined>;
  /** The names of a directory's direct children; '' is the root. */
  list(directory: string): Promise<string[]>;
}

/** One difference from the base to the result. A rename is a delete and an add. */
export interface FileChange {
  path: string;
  status: 'added' | 'modified' | 'deleted';
}

/** A reader that asks for each path once. */
export function remembering(tree: TreeReader): TreeReader {
  return {
    read: memoised((path: string) => tree.read(path)),
    list: memoised((directory: string) => tree.list(directory)),
  };
}

/** A changed file's content before and after; undefined on the side where it is absent. */
export function bothSides(
  { path, status }: FileChange,
  base: TreeReader,
  result: TreeReader,
): Promise<[string | undefined, string | undefined]> {
  return Promise.all([
    status === 'added' ? undefined : base.read(path),
    status === 'deleted' ? undefined : result.read(path),
  ]);
}

export function nameOf(path: string): string {
  return posix.basename(path);
}

export function directoryOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function childOf(directory: string, name: string): string {
  return directory === '' ? name : `${directory}/${name}`;
}

/** The directory and those above it, nearest first, ending with the root. */
export function upwardsFrom(directory: string): string[] {
  return directory === '' ? [''] : [directory, ...upwardsFrom(directoryOf(directory))];
}

export function isWithin(path: string, directory: string): boolean {
  return directory === '' || path === directory || path.startsWith(`${directory}/`);
}
