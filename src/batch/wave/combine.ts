import { FakError } from '../../support/errors.ts';
import { splitRecords } from '../../workspace/file-names.ts';
import { git, gitFailure, type Repository, tryGit } from '../../workspace/git/git.ts';

const CONFLICTS = 1;

export type Combination = { commit: string; isMerge: boolean } | { conflicts: string[] };

/** One commit that contains all of these. A merge keeps them as its parents, so that their branches merge cleanly later. */
export async function combine(
  repository: Repository,
  commits: readonly string[],
  { author, message }: { author: string; message: string },
): Promise<Combination> {
  const text = async (args: string[], config?: string[]): Promise<string> =>
    (await git(repository, args, { config })).toString().trim();
  const tips = commits.length > 1 ? await text(['merge-base', '--independent', ...commits]) : commits.join();
  const [first = '', ...others] = commits.filter((commit) => tips.includes(commit));
  const [, name, address] = /^(.*) <(.*)>$/.exec(author) ?? [];
  const parents = [first];
  let commit = first;
  for (const other of others) {
    const merged = await tryGit(repository, [
      'merge-tree',
      '--write-tree',
      '--name-only',
      '--no-messages',
      '-z',
      commit,
      other,
    ]);
    const [tree, ...conflicts] = splitRecords(merged.stdout);
    if (merged.stderr.includes('usage: git merge-tree')) {
      throw new FakError(
        'Starting an item from the work of several needs git 2.38 or later. Install that, and resume.',
      );
    }
    if (!tree) throw gitFailure('merge-tree', merged);
    if (merged.code === CONFLICTS) return { conflicts };
    parents.push(other);
    commit = await text(
      ['commit-tree', '--no-gpg-sign', '-m', message, ...parents.flatMap((parent) => ['-p', parent]), tree],
      [`user.name=${name}`, `user.email=${address}`],
    );
  }
  return { commit, isMerge: others.length > 0 };
}
