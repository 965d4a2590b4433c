import { copyFileSync, realpathSync, statSync, utimesSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { FakError, unlessMissing } from '../support/errors.ts';
import { listed } from '../support/text.ts';
import { joinRecords, statsAt } from './file-names.ts';
import type { Change } from './git/change.ts';
import type { CheckoutStatus } from './git/checkout-status.ts';
import { type CommitIds, writeCommits } from './git/commits.ts';
import { changesIn, RAW } from './git/diff.ts';
import { git, gitAnswer, type Repository } from './git/git.ts';
import { commitNamed } from './git/repository.ts';
import { Snapshot } from './git/snapshot.ts';

const MAX_UNTRACKED_BYTES = 2 ** 30;

export interface Base extends CommitIds {
  uncommitted: boolean;
  /** The untracked files that are not in it because they are named like a secret. */
  leftOut: string[];
}

export interface BaseRequest {
  checkoutStatus: CheckoutStatus;
  /** From `--base`. */
  revision?: string;
  taskFile?: string;
  author: string;
  ref?: string;
  scratch: string;
}

/** The commit that a run starts from, or an error that says why there is none. Writes nothing. */
export async function startingCommit(
  repository: Repository,
  status: CheckoutStatus,
  revision?: string,
): Promise<string> {
  if (revision !== undefined) return commitNamed(repository, revision, '--base');
  if (!status.head) throw new FakError('This repository has no commit yet. Commit your files, then try again.');
  if (status.unmerged.length > 0) {
    throw new FakError(`There are unresolved conflicts in ${listed(status.unmerged)}. Resolve them, then try again.`);
  }
  const sizeOf = (path: string): number => statsAt(path)?.size ?? 0;
  const sizes = status.untracked.map((path) => ({ path, bytes: sizeOf(join(repository.root, path)) }));
  if (sizes.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_UNTRACKED_BYTES) {
    const largest = sizes.reduce((most, file) => (file.bytes > most.bytes ? file : most)).path;
    throw new FakError(`Untracked files pass 1 GB; the largest is ${largest}. Ignore them, or use --base HEAD.`);
  }
  return status.head;
}

/** The branch that `--base` names, or else the one that is checked out. */
export async function startingBranch(
  repository: Repository,
  status: Pick<CheckoutStatus, 'branch'>,
  revision?: string,
): Promise<string | undefined> {
  const query = ['rev-parse', '--verify', '--quiet', '--symbolic-full-name', '--end-of-options'];
  const ref = revision === undefined ? undefined : await gitAnswer(repository, ...query, revision);
  return /^refs\/heads\/(.+)/.exec(ref ?? '')?.[1] ?? status.branch;
}

/** How the working tree differs from `head`, found with a copy of the user's index. */
async function uncommittedChanges(
  repository: Repository,
  head: string,
  { written, removed }: { written: string[]; removed: string[] },
  scratch: string,
): Promise<Change[]> {
  const index = join(scratch, 'snapshot-index');
  unlessMissing(() => {
    // Git trusts an entry only if it is older than the index, so the copy keeps that time.
    const { atime, mtime } = statSync(join(repository.gitDir, 'index'));
    copyFileSync(join(repository.gitDir, 'index'), index);
    utimesSync(index, atime, mtime);
  });
  const update = (paths: string[], ...flags: string[]) =>
    git(repository, ['update-index', ...flags, '-z', '--stdin'], { index, input: joinRecords(paths) });
  // Git refuses to look at a path whose directory has become a link.
  if (removed.length > 0) await update(removed, '--force-remove');
  if (written.length > 0) await update(written, '--add', '--remove', '--replace');
  const compare = ['diff-index', '--cached', '--ignore-submodules=none', ...RAW, head];
  return changesIn(await git(repository, compare, { index }));
}

/** Pins `commit`, with the user's uncommitted work on top unless they chose the commit. */
export async function pinBase(repository: Repository, commit: string, request: BaseRequest): Promise<Base> {
  const { checkoutStatus: status, revision, taskFile, ref, scratch } = request;
  const realTaskFile = taskFile && join(realpathSync.native(dirname(taskFile)), basename(taskFile));
  const taskPath = realTaskFile && relative(repository.root, realTaskFile);
  // A directory among the untracked paths is a repository of its own.
  const isWork = (path: string): boolean => path !== taskPath && !path.endsWith('/');
  const leftOut = revision === undefined ? status.secrets : [];
  if (revision === undefined && (status.edited.some(isWork) || status.untracked.some(isWork))) {
    const paths = {
      written: [...status.unstaged, ...status.untracked].filter(isWork),
      removed: [...status.removed, ...leftOut],
    };
    const uncommitted = await uncommittedChanges(repository, commit, paths, scratch);
    const changes = uncommitted.filter(({ path }) => path !== taskPath);
    if (changes.length > 0) {
      const drafts = [{ changes, message: 'Uncommitted work\n', date: Math.floor(Date.now() / 1000) }];
      const written = await writeCommits(repository, { parent: commit, drafts, author: request.author, ref });
      return { ...written, uncommitted: true, leftOut };
    }
  }
  const pinned = await writeCommits(repository, { parent: commit, drafts: [], author: '', ref });
  return { ...pinned, uncommitted: false, leftOut };
}

/** As `pinBase`, with the base's files. Where the base can only be `commit` itself, they are listed meanwhile. */
export async function pinAndListBase(
  repository: Repository,
  commit: string,
  request: BaseRequest,
): Promise<{ base: Base; files: Snapshot }> {
  const { edited, untracked } = request.checkoutStatus;
  const isCommit = request.revision !== undefined || edited.length + untracked.length === 0;
  const [base, listing] = await Promise.all([
    pinBase(repository, commit, request),
    isCommit ? Snapshot.read(repository, { commit, tree: commit }) : undefined,
  ]);
  return { base, files: listing?.with(base, []) ?? (await Snapshot.read(repository, base)) };
}
