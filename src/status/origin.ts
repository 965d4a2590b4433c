import { existsSync } from 'node:fs';
import type { Home } from '../journal/layout.ts';
import type { Repository } from '../workspace/git/git.ts';
import { findRepository, stateDirectory } from '../workspace/git/repository.ts';

/** The working tree that a run was launched from. Not if it is gone, or if the journal is in a copy of that repository. */
export async function originOf(home: Home, worktree: string): Promise<Repository | undefined> {
  const origin = existsSync(worktree) ? await findRepository(worktree).catch(() => undefined) : undefined;
  return origin && (home.chosen || stateDirectory(origin.commonDir) === home.directory) ? origin : undefined;
}

/** The repository that has a run's refs. It is `here`, unless the user's own home holds the runs of several. */
export async function repositoryOf(
  home: Home,
  worktree: string | undefined,
  here: Repository | undefined,
): Promise<Repository | undefined> {
  if (!home.chosen || worktree === undefined || worktree === here?.root) return here;
  const origin = await originOf(home, worktree);
  return origin && origin.commonDir !== here?.commonDir ? origin : here;
}
