import { splitRecords } from '../file-names.ts';
import { gitAnswer, type Repository, tryGit } from '../git/git.ts';
import type { Result } from './publish.ts';

async function differingPaths(repository: Repository, from: string, to: string): Promise<string[] | undefined> {
  const { code, stdout } = await tryGit(repository, ['diff-tree', '-r', '-z', '--name-only', from, to]);
  return code === 0 ? splitRecords(stdout) : undefined;
}

/** Whether `revision` has each file that a result changes as it is there, as after a squash or a rebase. */
export async function hasFilesOf(
  repository: Repository,
  { commit, base }: Omit<Result, 'ref'>,
  revision: string,
): Promise<boolean> {
  const [changed, differing] = await Promise.all([
    differingPaths(repository, base, commit),
    differingPaths(repository, commit, revision),
  ]);
  const own = new Set(changed);
  return changed !== undefined && differing !== undefined && !differing.some((path) => own.has(path));
}

/** Whether another branch contains a result, or has its files. */
export async function isMerged(repository: Repository, { ref, commit, base }: Result): Promise<boolean> {
  const query = ['for-each-ref', '--format=%(refname)', '--contains', commit, 'refs/heads'];
  const branches = await gitAnswer(repository, ...query);
  if (branches?.split('\n').some((branch) => branch && branch !== ref)) return true;
  const current = await gitAnswer(repository, 'symbolic-ref', '--quiet', 'HEAD');
  if (current === undefined || current === ref) return false;
  return hasFilesOf(repository, { commit, base }, 'HEAD');
}
