import { Presence } from '../process/presence.ts';
import { cacheRoot } from '../workspace/cache/cache.ts';
import type { Repository } from '../workspace/git/git.ts';
import { stateDirectory } from '../workspace/git/repository.ts';

/** A supervisor must be seen from the lease table, the cache and its journal's home. A container may share any of them. */
export function presenceDirectories(repository: Repository, home?: string): string[] {
  const state = stateDirectory(repository.commonDir);
  return [...new Set([state, cacheRoot(repository), home ?? state])];
}

export async function openPresence(repository: Repository, home?: string): Promise<Presence> {
  return Presence.open(presenceDirectories(repository, home));
}
