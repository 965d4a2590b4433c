import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { shortDigest } from '../journal/layout.ts';
import { isWithin, userCacheDirectory } from '../support/files.ts';
import type { Repository } from './git.ts';

/** Holds every repository's workspaces. It is never inside the repository, even where that is the home directory. */
export function cacheRoot({ root }: Repository): string {
  const usual = userCacheDirectory();
  return isWithin(usual, root) ? join(tmpdir(), `fak-${process.getuid?.()}`) : usual;
}

export const repositoryCache = (repository: Repository): string =>
  join(cacheRoot(repository), shortDigest(repository.commonDir));

/** A run's workspaces that may hold work that is not pinned. */
export const runCache = (repository: Repository, run: string): string => join(repositoryCache(repository), 'runs', run);

/** What a supervisor needs only while it lives. */
export const scratchRoot = (repository: Repository, run: string): string => join(runCache(repository, run), 'scratch');

/** Workers never share a tool cache with the checks that judge them. */
export const toolCache = (repository: Repository, user: 'workers' | 'witness'): string =>
  join(repositoryCache(repository), 'tools', user);
