// A run's base may hold work that the user keeps to themselves: uncommitted, or for a pull request not pushed. Replaying
// only the run's own commits leaves that out, except where git cannot tell the two apart.

import type { Landing } from '../../journal/landing-records.ts';
import { countEach } from '../../support/collections.ts';
import { listed } from '../../support/text.ts';
import { Blobs } from '../../workspace/git/blobs.ts';
import type { Change } from '../../workspace/git/change.ts';
import { changesBetween } from '../../workspace/git/diff.ts';
import { gitAnswer, type Repository } from '../../workspace/git/git.ts';
import { type Merger, merge, type Range } from '../../workspace/result/replay.ts';
import { linesOf } from './branch-changes.ts';
import type { FinishedRun } from './finished-run.ts';

/** A merge driver that keeps both sides, as `merge=union` does, keeps the private lines beside the work's. */
async function gainsPrivateLines(
  blobs: Blobs,
  { users, own, replayed }: { users: Change; own: Change; replayed: Change },
): Promise<boolean> {
  const added = async ({ before, after }: Change): Promise<Map<string, number>> => {
    const [earlier, later] = await Promise.all([linesOf(blobs, before), linesOf(blobs, after)]);
    const counts = countEach(earlier ?? []);
    return new Map([...countEach(later ?? [])].map(([line, count]) => [line, count - (counts.get(line) ?? 0)]));
  };
  const [byUser, byWork, onTip] = await Promise.all([added(users), added(own), added(replayed)]);
  return [...onTip].some(([line, count]) => (byUser.get(line) ?? 0) > 0 && count > Math.max(0, byWork.get(line) ?? 0));
}

/** The commits of a run's base that must not reach the tip. Undefined if there are none. */
export async function privateWork(
  repository: Repository,
  { state, launchCommit: to }: FinishedRun,
  { tip, isRemote }: { tip: string; isRemote?: boolean },
): Promise<Range | undefined> {
  const pushed = isRemote ? await gitAnswer(repository, 'merge-base', tip, to) : undefined;
  const from = pushed ?? (state.launch.base.uncommitted ? `${to}^` : to);
  return from === to ? undefined : { from, to };
}

/** The files of the private work that a tip lacks. The user may have committed or pushed some of it since. */
export async function stillPrivateFiles(merger: Merger, range: Range, tipTree: string): Promise<Set<string>> {
  const withPrivate = await merge(merger, range, tipTree);
  const differing = await changesBetween(merger.repository, tipTree, withPrivate.tree);
  return new Set([...differing.map(({ path }) => path), ...withPrivate.conflicts]);
}

/**
 * The private files whose absence would explain a failure on the tip, which no worker could then mend: those that hold
 * the run's proof, or else all of them if the branch has not moved.
 */
export function filesToBlame(
  stillPrivate: ReadonlySet<string>,
  hasMoved: boolean,
  { proofTests }: FinishedRun,
): string[] {
  const names = proofTests.flatMap(({ tests }) => tests);
  const holdingProof = [...stillPrivate].filter((path) => names.some((name) => name.startsWith(`${path}: `)));
  return holdingProof.length > 0 || hasMoved ? holdingProof : [...stillPrivate];
}

/** `how` says in what way the work depends on these private files. */
export function needsPrivateWork(how: string, files: readonly string[], isRemote?: boolean): Landing {
  const [kind, remedy] = isRemote ? ['unpushed', 'Commit and push'] : ['uncommitted', 'Commit'];
  const reason = `Nothing has landed. ${how} your ${kind} changes to ${listed(files)}, which never land. ${remedy} them, then land again.`;
  return { state: 'refuted', reason, next: { action: 'review_working_tree' } };
}

/** The files in which the private work in `range` would land with the run's, or be shown to a worker as a conflict. */
export async function entangledFiles(
  repository: Repository,
  range: Range,
  stillPrivate: ReadonlySet<string>,
  { result }: FinishedRun,
  { tip, tree, conflicts }: { tip: { tree: string }; tree: string; conflicts: readonly string[] },
): Promise<string[]> {
  const [users, own, replayed] = await Promise.all([
    changesBetween(repository, range.from, range.to),
    changesBetween(repository, result.base, result.commit),
    changesBetween(repository, tip.tree, tree),
  ]);
  const ownByPath = new Map(own.map((change) => [change.path, change]));
  const replayedByPath = new Map(replayed.map((change) => [change.path, change]));
  const blobs = new Blobs(repository);

  const found = users.map(async (change) => {
    const { path } = change;
    const [ofWork, onTip] = [ownByPath.get(path), replayedByPath.get(path)];
    if (!stillPrivate.has(path)) return [];
    // A conflict has the new name of a file that the work renamed.
    const mayBeRenamed = conflicts.length > 0 && ofWork !== undefined && ofWork.after === undefined;
    if (conflicts.includes(path) || mayBeRenamed) return [path];
    const gains = ofWork && onTip && (await gainsPrivateLines(blobs, { users: change, own: ofWork, replayed: onTip }));
    return gains ? [path] : [];
  });
  return (await Promise.all(found)).flat();
}
