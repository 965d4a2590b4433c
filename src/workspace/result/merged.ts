import { splitRecords } from '../file-names.ts';
import { gitAnswer, type Repository, tryGit } from '../git/git.ts';
import type { Result } from './publish.ts';

async function differingPaths(repository: Repository, from: string, to: string): Promise<string[] | undefined> {
  const { code, stdout } = await tryGit(repository, ['diff-tree', '-r', '-z', '--name-only', from, to]);
  return code === 0 ? splitRecords(stdout) : undefined;
}

/** Whether another branch contains a result, or has each of its files as it is there, as after a squash or a rebase. */
export async function isMerged(repository: Repository, { ref, commit, base }: Result): Promise<boolean> {
  const branches = await gitAnswer(
    repository,
    'for-each-ref',
    '--format=%(refname)',
    '--contains',
    commit,
    'refs/heads',
  );
  if (branches?.split('\n').some((branch) => branch && branch !== ref)) return true;
  if (((await gitAnswer(repository, 'symbolic-ref', '--quiet', 'HEAD')) ?? ref) === ref) return false;
  const [changed, unlike] = await Promise.all([
    differingPaths(repository, base, commit),
    differingPaths(repository, commit, 'HEAD'),
  ]);
  const own = new Set(changed);
  return changed !== undefined && unlike !== undefined && !unlike.some((path) => own.has(path));
}
