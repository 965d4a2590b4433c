import { chmodSync, mkdirSync, mkdtempSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode, FakError } from '../../support/errors.ts';
import { isWithin } from '../../support/files.ts';
import { listed, oneLine } from '../../support/text.ts';
import { joinRecords, nameToBytes, parentsOf } from '../file-names.ts';
import type { Change } from '../git/change.ts';
import { changesIn, diffBetween, RAW } from '../git/diff.ts';
import { git, type Repository } from '../git/git.ts';
import { assertNoOperationInProgress } from '../git/repository.ts';
import { GITLINK } from '../git/snapshot.ts';
import { indexOf } from '../git/store-files.ts';
import { lstatIn, planApply } from './apply-plan.ts';
import type { Result } from './publish.ts';

/** Writes the new files under `staging` as a checkout would, with line ends and LFS content. */
async function writeNewFiles(repository: Repository, steps: readonly Change[], staging: string): Promise<void> {
  const written = steps.filter(({ after }) => after);
  const index = await indexOf(repository, new Map(written.map(({ path, after }) => [path, after])), staging);
  const input = joinRecords(written.map(({ path }) => path));
  await git(repository, ['checkout-index', `--prefix=${staging}/new/`, '-z', '--stdin'], { index, input });
  for (const { path, before, after } of written) {
    const [old, made] = [lstatIn(repository.root, path), lstatIn(staging, `new/${path}`)];
    if (!old?.isFile() || !made?.isFile()) continue;
    // Git knows only whether a file is executable. Who may read and write it is the user's choice.
    const executeBits = made.mode & 0o100 ? (old.mode & 0o444) >> 2 : 0;
    const sameGitMode = before?.slice(0, 6) === after?.slice(0, 6);
    const mode = sameGitMode ? old.mode & 0o777 : (old.mode & 0o666) | executeBits;
    chmodSync(nameToBytes(join(staging, 'new', path)), mode);
  }
}

/** Moves the old files out and the new ones in. If one move fails, all are undone. */
function swap(root: string, steps: readonly Change[], staging: string): void {
  const undo: (() => void)[] = [];
  const move = (from: string, to: string): void => {
    renameSync(nameToBytes(from), nameToBytes(to));
    undo.push(() => renameSync(nameToBytes(to), nameToBytes(from)));
  };
  const moveOut = (path: string): void =>
    lstatIn(root, path) && move(join(root, path), join(staging, `old-${undo.length}`));
  let current = '';
  try {
    for (current of steps.flatMap(({ path, before }) => (before ? [path] : []))) moveOut(current);
    for (current of steps.flatMap(({ path, after }) => (after ? [path] : []))) {
      if (lstatIn(root, current)?.isDirectory()) moveOut(current);
      for (const parent of parentsOf(current).filter((each) => !lstatIn(root, each))) {
        mkdirSync(nameToBytes(join(root, parent)));
        undo.push(() => rmdirSync(nameToBytes(join(root, parent))));
      }
      move(join(staging, 'new', current), join(root, current));
    }
  } catch (error) {
    // Should undoing fail too, the user's files must outlive the clean-up.
    const kept = `${staging}-kept`;
    try {
      for (const step of undo.reverse()) step();
    } catch {
      renameSync(staging, kept);
      throw new FakError(`The working tree changed during the apply, which is half done. Your files are in ${kept}.`);
    }
    throw new FakError(
      `Nothing was applied: ${oneLine(current)} cannot be written (${errorCode(error)}). Make it writable, then try again.`,
    );
  }
}

function removeEmptied(root: string, steps: readonly Change[]): void {
  const directories = new Set(steps.flatMap(({ path, after }) => (after ? [] : parentsOf(path))));
  for (const directory of [...directories].sort((a, b) => b.length - a.length)) {
    try {
      if (!isWithin(process.cwd(), join(root, directory))) rmdirSync(nameToBytes(join(root, directory)));
    } catch {
      // It is not empty, or no longer a directory.
    }
  }
}

/**
 * Applies a result's diff to the working tree, whole or not at all. The index and `HEAD` stay as they are. `earlier`
 * is the result that this run gave before it was resumed, if that was applied. `already` says that the working tree
 * held the result before.
 */
export async function applyResult(
  repository: Repository,
  { base, commit }: Result,
  earlier?: string,
): Promise<{ paths: string[]; already: boolean }> {
  assertNoOperationInProgress(repository);
  const changesTo = async (end: string): Promise<Change[]> => changesIn(await diffBetween(repository, base, end, RAW));
  const [all, applied = []] = await Promise.all([
    changesTo(commit),
    earlier ? changesTo(earlier).catch(() => []) : undefined,
  ]);
  // A submodule's directory is a repository of the user's, so it stays even where the result drops it.
  const changes = all.filter(({ before, after }) => after || !before?.startsWith(GITLINK));
  const paths = changes.map(({ path }) => path);

  // In the working tree, so that each file takes its place by a rename.
  const staging = mkdtempSync(join(repository.root, '.fak-apply-'));
  const ignoreSignal = (): void => {};
  process.on('SIGINT', ignoreSignal).on('SIGTERM', ignoreSignal);
  try {
    const before = new Map(applied.map(({ path, after }) => [path, after]));
    const { steps, conflicts } = await planApply(repository, changes, before, staging);
    if (conflicts.length > 0) {
      throw new FakError(
        `Nothing was applied: your changes to ${oneLine(listed(conflicts, 50), 5000)} are in the way. Stash them and try again, or commit them and merge the result: git cherry-pick ${base.slice(0, 12)}..${commit.slice(0, 12)}`,
      );
    }
    await writeNewFiles(repository, steps, staging);
    swap(repository.root, steps, staging);
    removeEmptied(repository.root, steps);
    return { paths, already: steps.length === 0 };
  } finally {
    rmSync(staging, { recursive: true, force: true });
    process.off('SIGINT', ignoreSignal).off('SIGTERM', ignoreSignal);
  }
}
