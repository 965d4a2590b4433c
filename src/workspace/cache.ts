import { randomUUID } from 'node:crypto';
import { renameSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { shortDigest } from '../journal/layout.ts';
import { unlessMissing } from '../support/errors.ts';
import { isWithin, userCacheDirectory } from '../support/files.ts';
import type { Repository } from './git.ts';

/** Holds every repository's workspaces. It is never inside the repository, even where that is the home directory. */
export function cacheRoot({ root }: Repository): string {
  const usual = userCacheDirectory();
  return isWithin(usual, root) ? join(tmpdir(), `fak-${process.getuid?.()}`) : usual;
}

export const repositoryCache = (repository: Repository): string =>
  join(cacheRoot(repository), shortDigest(repository.commonDir));

export const runCache = (repository: Repository, run: string): string => join(repositoryCache(repository), 'runs', run);

/** The assignments' workspaces, which outlast a stop or a crash. */
export const keptWorkspaces = (repository: Repository, run: string): string => join(runCache(repository, run), 'work');

/** Frees a directory's name at once, so that it can be deleted at leisure. Returns where it is now. */
export function moveToTrash(repository: Repository, directory: string): string {
  const trash = join(repositoryCache(repository), `trash-${randomUUID()}`);
  unlessMissing(() => renameSync(directory, trash));
  return trash;
}

/** What a supervisor needs only while it lives. */
export const scratchRoot = (repository: Repository, run: string): string => join(runCache(repository, run), 'scratch');

/** Workers never share a tool cache with the checks that judge them. */
export const toolCache = (repository: Repository, user: 'workers' | 'witness'): string =>
  join(repositoryCache(repository), 'tools', user);

const NEARLY_FULL_BYTES = 2 ** 20;

/** A command that fails on a full disk says nothing about the work. */
export function isCacheFull(repository: Repository): boolean {
  const { bavail, bsize } = statfsSync(repositoryCache(repository));
  return bavail * bsize < NEARLY_FULL_BYTES;
}
