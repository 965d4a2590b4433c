import { existsSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FakError } from '../../support/errors.ts';
import { readIfThere } from '../../support/files.ts';
import { listed, oneLine } from '../../support/text.ts';
import { joinRecords, splitRecords } from '../file-names.ts';
import { changesBetween, changesIn, RAW } from '../git/diff.ts';
import { git, type Repository, tryGit } from '../git/git.ts';
import { assertNoOperationInProgress, findRepository, isBeingRebased, resolveCommit } from '../git/repository.ts';
import { isOfSubmodule } from '../git/snapshot.ts';
import { storeFiles } from '../git/store-files.ts';
import { findObstacles } from './apply-plan.ts';
import { contains } from './publish.ts';
import type { Range } from './replay.ts';

/** Editors and prompts take the index's lock for a moment all the time. */
const INDEX_LOCK = { tries: 20, pauseMs: 100 };
const PATIENCE = ['core.filesRefLockTimeout=5000'];

/**
 * Locks the branch at the commit that we expect, makes the files follow, and only then moves it. `git merge --ff-only`
 * takes no expected commit, and moves whichever branch is checked out by then. "$@" is git. This is one process that
 * outlives fak, so a kill cannot part the files from the branch. Without `commit`, git drops the update.
 */
const MOVE_WITH_FILES = `
ref=$1 from=$2 to=$3 reason=$4 own=$5
shift 5
exec 2> "$own/errors"
mkfifo "$own/replies"
{
  exec 3< "$own/replies"
  printf 'start\\nupdate %s %s %s\\nprepare\\n' "$ref" "$to" "$from"
  read -r started <&3 && read -r locked <&3 || exit
  [ "$("$@" symbolic-ref --quiet HEAD)" = "$ref" ] || { echo 'Another branch was checked out meanwhile.' >&2; exit; }
  "$@" update-index --add --replace -z --stdin < "$own/ready" >&2 || exit
  "$@" update-index -q --refresh > /dev/null
  "$@" read-tree -m -u --no-recurse-submodules "$from" "$to" >&2 || exit
  echo commit
  read -r committed <&3
} | "$@" update-ref -m "$reason" --stdin > "$own/replies"
`;

/** The working tree in which a branch is checked out, if it is. */
async function checkoutOf(repository: Repository, ref: string): Promise<Repository | undefined> {
  if (isBeingRebased(repository, ref))
    throw new FakError('The branch is being rebased. End that with `git rebase --continue` or `--abort`, then land.');
  const records = splitRecords(await git(repository, ['worktree', 'list', '--porcelain', '-z']));
  const roots = records.flatMap((record, at) =>
    record === `branch ${ref}` ? [(records[at - 2] ?? '').slice('worktree '.length)] : [],
  );
  // The path that git lists for the main working tree is its git directory, where that lies elsewhere.
  const isHere = readIfThere(join(repository.gitDir, 'HEAD'))?.trim() === `ref: ${ref}`;
  const [root, second] = roots;
  if (second)
    throw new FakError(`The branch is checked out in both ${root} and ${second}. Leave it in one, then land.`);
  if (!root) return undefined;
  if (!isHere && !existsSync(root))
    throw new FakError(`The branch is checked out in ${root}, which is gone. Run \`git worktree prune\`, then land.`);
  const checkout = isHere ? repository : await findRepository(root);
  assertNoOperationInProgress(checkout);
  return checkout;
}

/**
 * Throws if a change of the user's is in the way, an ignored file too. Returns the files that hold their new content
 * already, as after `apply` or a power cut.
 */
async function filesThatAreReady(checkout: Repository, { from, to }: Range, scratch: string): Promise<string[]> {
  const [all, staged] = await Promise.all([
    changesBetween(checkout, from, to),
    git(checkout, ['diff-index', '--cached', ...RAW, from]).then(changesIn),
  ]);
  const changes = all.filter((change) => !isOfSubmodule(change));
  const inIndex = new Map(staged.map(({ path, after }) => [path, after]));
  const { present, blocked } = findObstacles(checkout.root, changes);
  const isPresent = new Set(present);
  const known = new Map(changes.map(({ path, before }) => [path, before]));
  const onDisk = await storeFiles(checkout, { paths: present, known, scratch, dryRun: true });

  const inTheWay = new Set(blocked.values());
  const ready: string[] = [];
  for (const { path, before, after } of changes) {
    const held = isPresent.has(path) ? onDisk.get(path) : undefined;
    if (inIndex.has(path)) {
      // Where the index has the new content, git leaves the file alone.
      if (inIndex.get(path) !== after) inTheWay.add(path);
    } else if (held && held === after) ready.push(path);
    else if (held && held !== before) inTheWay.add(path);
  }
  if (inTheWay.size === 0) return ready;
  const names = oneLine(listed([...inTheWay], 20), 2000);
  throw new FakError(
    `Nothing has landed: your changes to ${names} in ${checkout.root} are in the way. Commit them or move them aside, then land again.`,
  );
}

/** Another landing may be writing these files. It holds the branch's lock until it has ended, so a failure waits for that. */
async function lookAtFiles(checkout: Repository, ref: string, range: Range, scratch: string): Promise<string[]> {
  return filesThatAreReady(checkout, range, scratch).catch(async (error: unknown) => {
    await tryGit(checkout, ['update-ref', '--stdin'], { input: `verify ${ref} ${range.from}\n`, config: PATIENCE });
    throw error;
  });
}

/** Throws what `fastForward` would for changes in the way, and changes nothing. `to` may be a tree. */
export async function assertNothingInTheWay(
  repository: Repository,
  ref: string,
  range: Range,
  scratch: string,
): Promise<void> {
  const checkout = await checkoutOf(repository, ref);
  if (checkout) await lookAtFiles(checkout, ref, range, scratch);
}

/** Returns what git complained of. */
async function tryToMove(repository: Repository, { ref, from, to, reason, scratch }: Move): Promise<string> {
  const checkout = await checkoutOf(repository, ref);
  if (!checkout)
    return (await tryGit(repository, ['update-ref', '-m', reason, ref, to, from], { config: PATIENCE })).stderr;
  const own = mkdtempSync(join(scratch, 'move-'));
  writeFileSync(join(own, 'ready'), joinRecords(await lookAtFiles(checkout, ref, { from, to }, own)));
  const prefix = ['/bin/sh', '-c', MOVE_WITH_FILES, 'sh', ref, from, to, reason, own];
  await tryGit(checkout, [], { prefix, config: PATIENCE });
  return readIfThere(join(own, 'errors')) ?? '';
}

export interface Move extends Range {
  ref: string;
  /** For the reflog. */
  reason: string;
  scratch: string;
}

/** Moves a branch, with its files if it is checked out. Returns false if it is no longer at `from`. It runs no hook. */
export async function fastForward(repository: Repository, move: Move): Promise<boolean> {
  for (let tries = 1; ; tries++) {
    const complaint = await tryToMove(repository, move);
    const now = await resolveCommit(repository, move.ref);
    if (now !== move.from) return now !== undefined && contains(repository, now, move.to);
    if (!complaint.includes('index.lock') || tries === INDEX_LOCK.tries)
      throw new FakError(`Nothing has landed, as git could not move the branch: ${oneLine(complaint, 600)}`);
    await sleep(INDEX_LOCK.pauseMs);
  }
}
