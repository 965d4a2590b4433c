import { FakError } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import { git, gitAnswer, gitFailure, type Repository, tryGit } from '../git/git.ts';
import { resolveCommit } from '../git/repository.ts';
import { HEADS } from './publish.ts';

/** Where a branch comes from, and where the user pushes. They differ for one who works on a fork. */
export interface Remotes {
  fetch: string;
  /** The branch's name there. */
  branch: string;
  push: string;
  /** The account in the address of `push`, if it has one. */
  owner?: string;
}

const OWNER_IN_ADDRESS = /^(?:\w+:\/\/[^/]+\/|[^/]+:)([^/]+)\/[^/]+\/?$/;

export async function remotesOf(repository: Repository, branch: string): Promise<Remotes> {
  const keys = [
    `branch.${branch}.remote`,
    `branch.${branch}.merge`,
    `branch.${branch}.pushRemote`,
    'remote.pushDefault',
  ];
  const [names = '', upstream, merge, ...pushChoices] = await Promise.all([
    gitAnswer(repository, 'remote'),
    ...keys.map((key) => gitAnswer(repository, 'config', '--get', key)),
  ]);
  const all = names.split('\n').filter(Boolean);
  const fetch = [upstream, 'origin', all.length === 1 ? all[0] : undefined].find((name) => name && all.includes(name));
  if (!fetch) {
    const remedy =
      all.length > 0 ? `git branch --set-upstream-to REMOTE/${branch} ${branch}` : 'git remote add origin URL';
    throw new FakError(`--pr does not know which remote to push to. Run \`${remedy}\`, then try again.`);
  }
  const push = pushChoices.find(Boolean) ?? fetch;
  const address = (await gitAnswer(repository, 'remote', 'get-url', '--push', '--', push)) ?? '';
  const name = fetch === upstream && merge?.startsWith(HEADS) ? merge.slice(HEADS.length) : branch;
  return { fetch, branch: name, push, owner: OWNER_IN_ADDRESS.exec(address)?.[1] };
}

/** The commit of a remote's branch, or undefined if it has none of that name. It is kept under `ref`, and no other ref moves. */
export async function fetchBranch(
  repository: Repository,
  remote: string,
  branch: string,
  ref: string,
): Promise<string | undefined> {
  const only = ['--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-maintenance', '--refmap='];
  const fetched = await tryGit(repository, ['fetch', '--quiet', ...only, '--', remote, `+${HEADS}${branch}:${ref}`]);
  if (fetched.code === 0) return resolveCommit(repository, ref);
  if (fetched.stderr.includes("couldn't find remote ref")) return undefined;
  throw gitFailure('fetch', fetched);
}

/** Returns false if the remote's branch has commits that `commit` lacks. */
export async function pushBranch(
  repository: Repository,
  remote: string,
  branch: string,
  commit: string,
): Promise<boolean> {
  // LFS uploads its files from a hook, and fak's git runs none.
  const usesLfs = await gitAnswer(repository, 'grep', '-l', '-F', 'filter=lfs', commit, '--', '*.gitattributes');
  if (usesLfs) await git(repository, ['lfs', 'push', remote, commit]);
  const only = ['--porcelain', '--no-follow-tags', '--no-recurse-submodules'];
  const pushed = await tryGit(repository, ['push', ...only, '--', remote, `${commit}:${HEADS}${branch}`]);
  if (pushed.code === 0) return true;
  if (pushed.stdout.includes('\t[rejected]')) return false;
  throw new FakError(
    `git could not push to ${remote}: ${oneLine(`${pushed.stderr} ${pushed.stdout.toString()}`, 600)}`,
  );
}
