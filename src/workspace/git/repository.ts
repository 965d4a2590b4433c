import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { FakError, usageError } from '../../support/errors.ts';
import { listIfThere, readIfThere } from '../../support/files.ts';
import { findProgram } from '../../support/installation.ts';
import { oneLine } from '../../support/text.ts';
import { gitAnswer, type Repository, tryGit } from './git.ts';

export async function findRepository(directory: string = process.cwd()): Promise<Repository> {
  const query = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-dir', '--git-common-dir'];
  const { code, stdout, stderr } = await tryGit(directory, query);
  const [root = '', gitDir = '', commonDir = ''] = stdout.toString().split('\n');
  if (code === 0 && root.startsWith('/')) return { root, gitDir, commonDir };
  if (!findProgram('git')) throw new FakError('git is not on PATH. Install git 2.36 or later.');
  if (code === 0) throw new FakError('This git is too old. Install git 2.36 or later.');
  if (!stderr.includes('not a git repository'))
    throw new FakError(`git cannot work in ${directory}: ${oneLine(stderr, 600)}`);
  throw new FakError(`${directory} is not in a git repository. Go to your project, or run \`git init\` and commit.`);
}

const OPERATIONS = [
  ['MERGE_HEAD', 'merge'],
  ['rebase-merge', 'rebase'],
  ['rebase-apply/applying', 'am'],
  ['rebase-apply', 'rebase'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
] as const;

export function assertNoOperationInProgress({ gitDir }: Repository): void {
  const operation = OPERATIONS.find(([marker]) => existsSync(join(gitDir, marker)))?.[1];
  if (operation) {
    throw new FakError(
      `A git ${operation} is in progress. End it with \`git ${operation} --continue\` or \`git ${operation} --abort\`, then try again.`,
    );
  }
}

const linkedGitDirectories = (commonDir: string): string[] =>
  listIfThere(join(commonDir, 'worktrees')).map((name) => join(commonDir, 'worktrees', name));

/** A rebase detaches `HEAD`, and sets its branch when it ends. So git lists that branch as checked out nowhere. */
export function isBeingRebased({ commonDir }: Repository, ref: string): boolean {
  return [commonDir, ...linkedGitDirectories(commonDir)].some((gitDir) =>
    ['rebase-merge', 'rebase-apply'].some((kind) => readIfThere(join(gitDir, kind, 'head-name'))?.trim() === ref),
  );
}

/** Every working tree of the repository, and its git directory. */
export function userDirectories({ root, commonDir }: Repository): string[] {
  const linked = linkedGitDirectories(commonDir).flatMap((gitDir) => {
    const dotGit = readIfThere(join(gitDir, 'gitdir'));
    return dotGit === undefined ? [] : dirname(resolve(gitDir, dotGit.trim()));
  });
  return [root, basename(commonDir) === '.git' ? dirname(commonDir) : commonDir, ...linked];
}

export const UNKNOWN_AUTHOR = 'fak <fak@localhost>';

/** The user's name and address for commits, or fak's where none is configured. */
export async function commitAuthor(repository: Repository): Promise<string> {
  const identity = await gitAnswer(repository, '-c', 'user.useConfigOnly=true', 'var', 'GIT_AUTHOR_IDENT');
  return identity?.replace(/ \d+ [+-]\d+$/, '') ?? UNKNOWN_AUTHOR;
}

export function resolveCommit(repository: Repository, revision: string): Promise<string | undefined> {
  return gitAnswer(repository, 'rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`);
}

/** The commit that the user named, after `flag` if they gave one. */
export async function commitNamed(repository: Repository, revision: string, flag?: string): Promise<string> {
  const commit = await resolveCommit(repository, revision);
  if (commit) return commit;
  const typed = flag ? `${flag} ${oneLine(revision)}` : oneLine(revision);
  throw usageError(`${typed} names no commit here. Give a branch, a tag or a commit id.`);
}

/** Where fak keeps what belongs to a repository and all its working trees. */
export const stateDirectory = (commonDir: string): string => join(commonDir, 'fak');
