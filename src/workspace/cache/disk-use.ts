import { join } from 'node:path';
import { capture, systemToolsFirst } from '../../support/exec.ts';
import { listIfThere, removeTrees } from '../../support/files.ts';
import { statsAt } from '../file-names.ts';

const PATHS_PER_COMMAND = 500;

export const isRealDirectory = (path: string): boolean => statsAt(path)?.isDirectory() ?? false;

/** The paths of what a directory holds. Links are not followed. */
export function entriesOf(directory: string): string[] {
  return isRealDirectory(directory) ? listIfThere(directory).map((name) => join(directory, name)) : [];
}

export async function bytesOnDisk(paths: readonly string[]): Promise<number> {
  if (paths.length === 0) return 0;
  const { stdout } = await capture(['du', '-skc', '--', ...paths], {
    env: systemToolsFirst(),
  });
  return Number(/(\d+)\ttotal\n$/.exec(stdout.toString())?.[1] ?? 0) * 1024;
}

/** Deletes files and trees, and returns the bytes that they took. No link is followed. */
export async function free(paths: readonly string[]): Promise<number> {
  let bytes = 0;
  for (let from = 0; from < paths.length; from += PATHS_PER_COMMAND) {
    const batch = paths.slice(from, from + PATHS_PER_COMMAND);
    bytes += await bytesOnDisk(batch);
    await removeTrees(batch);
  }
  return bytes;
}
