import { isUpdatableLock } from '../jobs/lock-files.ts';
import { coveredBy } from '../plan/paths.ts';
import { directoryOf, isWithin } from '../verify/check-files/tree.ts';
import { dependencyFiles } from '../verify/dependency-files.ts';
import type { Change } from '../workspace/git/change.ts';
import type { Effect } from '../workspace/readback.ts';
import type { Run } from './run.ts';
import type { OpenAttempt } from './worker-turn.ts';

/**
 * A worker that adds a dependency cannot help changing the lock file. Outside its lease that change is dropped, and the
 * install of everyone's work together makes it again.
 */
export async function withoutUnleasedLocks(
  { history }: Run,
  { record, start }: OpenAttempt,
  effect: Effect,
): Promise<Effect> {
  if (!effect.fits) return effect;
  const isLeased = coveredBy(record.spec.write);
  const locks = effect.changes.filter(({ path }) => isUpdatableLock(path) && !isLeased(path));
  if (locks.length === 0) return effect;
  const leased = effect.changes.filter(({ path }) => isLeased(path));
  const declaring = new Set(await dependencyFiles(history, await history.withChanges(start, leased)));
  const manifests = leased.filter(({ path }) => declaring.has(path));
  const isMadeAgain = (lock: Change): boolean => manifests.some(({ path }) => isWithin(path, directoryOf(lock.path)));
  return { ...effect, changes: effect.changes.filter((change) => !(locks.includes(change) && isMadeAgain(change))) };
}
