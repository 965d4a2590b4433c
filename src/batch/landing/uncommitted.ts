// A run's base may hold the user's uncommitted work. Replaying only the run's own commits leaves that out, except where
// git cannot tell the two apart.
import { countEach } from '../../support/collections.ts';
import { Blobs } from '../../workspace/git/blobs.ts';
import type { Change } from '../../workspace/git/change.ts';
import { changesBetween, type Merger, merge } from '../../workspace/result/replay.ts';
import { linesOf } from './branch-changes.ts';
import type { FinishedRun } from './finished-run.ts';
import type { Candidate } from './on-tip.ts';

/** A merge driver that keeps both sides, as `merge=union` does, keeps the uncommitted lines beside the work's. */
async function gainsUncommittedLines(
  blobs: Blobs,
  { uncommitted, own, replayed }: { uncommitted: Change; own: Change; replayed: Change },
): Promise<boolean> {
  const added = async ({ before, after }: Change): Promise<Map<string, number>> => {
    const [earlier, later] = await Promise.all([linesOf(blobs, before), linesOf(blobs, after)]);
    const counts = countEach(earlier ?? []);
    return new Map([...countEach(later ?? [])].map(([line, count]) => [line, count - (counts.get(line) ?? 0)]));
  };
  const [byUser, byWork, onTip] = await Promise.all([added(uncommitted), added(own), added(replayed)]);
  return [...onTip].some(([line, count]) => (byUser.get(line) ?? 0) > 0 && count > Math.max(0, byWork.get(line) ?? 0));
}

/** The files in which the user's uncommitted work would land with this run's, or be shown to a worker as a conflict. */
export async function entangledFiles(
  merger: Merger,
  { state, launchCommit, result }: FinishedRun,
  { tip, tree, conflicts }: Candidate,
): Promise<string[]> {
  if (!state.launch.base.uncommitted) return [];
  const { repository } = merger;
  const range = { from: `${launchCommit}^`, to: launchCommit };
  const [uncommitted, own, replayed, withUncommitted] = await Promise.all([
    changesBetween(repository, range.from, range.to),
    changesBetween(repository, result.base, result.commit),
    changesBetween(repository, tip.tree, tree),
    merge(merger, range, tip.tree),
  ]);
  // The user may have committed some of it since.
  const differing = await changesBetween(repository, tip.tree, withUncommitted.tree);
  const stillUncommitted = new Set([...differing.map(({ path }) => path), ...withUncommitted.conflicts]);
  const ownByPath = new Map(own.map((change) => [change.path, change]));
  const replayedByPath = new Map(replayed.map((change) => [change.path, change]));
  const blobs = new Blobs(repository);

  const found = uncommitted.map(async (change) => {
    const { path } = change;
    const [ofWork, onTip] = [ownByPath.get(path), replayedByPath.get(path)];
    if (!stillUncommitted.has(path)) return [];
    // A conflict has the new name of a file that the work renamed.
    const mayBeRenamed = conflicts.length > 0 && ofWork !== undefined && ofWork.after === undefined;
    if (conflicts.includes(path) || mayBeRenamed) return [path];
    const gains =
      ofWork && onTip && (await gainsUncommittedLines(blobs, { uncommitted: change, own: ofWork, replayed: onTip }));
    return gains ? [path] : [];
  });
  return (await Promise.all(found)).flat();
}
