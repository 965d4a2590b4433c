import { copyFileSync, lstatSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { joinRecords, nameToBytes, splitRecords } from '../file-names.ts';
import type { Blobs } from './blobs.ts';
import { gitFailure, type Repository, tryGit } from './git.ts';
import type { Snapshot } from './snapshot.ts';

const IGNORE_FILE = '.gitignore';

export interface IgnoreSources {
  repository: Repository;
  blobs: Blobs;
  scratch: string;
}

/** What a worker did to the ignore files of a tree. */
export interface IgnoreFileEdits {
  files: string;
  written: readonly string[];
  deleted: ReadonlySet<string>;
}

export const isIgnoreFile = (path: string): boolean => basename(path) === IGNORE_FILE;

/** Which paths a tree ignores. Git is asked in a directory that holds the tree's ignore files and nothing else. */
export async function ignoredIn(
  { repository, blobs, scratch }: IgnoreSources,
  snapshot: Snapshot,
  paths: readonly string[],
  edits?: IgnoreFileEdits,
): Promise<string[]> {
  const workTree = mkdtempSync(join(scratch, 'ignore-'));
  const prepareTarget = (path: string): Buffer => {
    mkdirSync(nameToBytes(join(workTree, dirname(path))), { recursive: true });
    return nameToBytes(join(workTree, path));
  };
  const stored = snapshot.rulesFor(IGNORE_FILE, paths).filter((path) => !edits?.deleted.has(path));
  await Promise.all(
    stored.map(async (path) => writeFileSync(prepareTarget(path), await blobs.read(snapshot.entry(path) ?? ''))),
  );
  for (const path of edits?.written ?? []) {
    const source = nameToBytes(join(edits?.files ?? '', path));
    if (lstatSync(source).isFile()) copyFileSync(source, prepareTarget(path));
  }
  // The prefix keeps a name that starts with a colon from being read as pathspec magic.
  const input = joinRecords(paths.map((path) => `./${path}`));
  const result = await tryGit(repository, ['check-ignore', '--no-index', '-z', '--stdin'], { workTree, input });
  if (result.code !== 0 && result.code !== 1) throw gitFailure('check-ignore', result);
  return splitRecords(result.stdout).map((path) => path.slice(2));
}
