import { closeSync, constants, futimesSync, openSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { pidIsAlive } from '../../process/identity.ts';
import { forgetDeadSupervisors, recordedSupervisors } from '../../process/liveness.ts';
import { ageOf, DAY_MS, moveToTrash, trimLock } from './cache.ts';
import { bytesOnDisk, entriesOf, free, isRealDirectory } from './disk-use.ts';

/** For the checkouts and tool caches of all repositories together. */
const MAX_REBUILDABLE_BYTES = 10 * 2 ** 30;
const MAX_IDLE_MS = 30 * DAY_MS;

const named = (directory: string, pattern: RegExp): string[] =>
  entriesOf(directory).filter((path) => pattern.test(basename(path)));
const trashIn = (directory: string): string[] => named(directory, /^trash-/);
const ofEachRun = (cache: string, part: 'scratch' | 'work'): string[] =>
  entriesOf(join(cache, 'runs'))
    .filter(isRealDirectory)
    .flatMap((run) => entriesOf(join(run, part)));

/** The scratch directories of a cache whose supervisors may be alive, and those of dead ones. */
function scratchOf(cache: string): { used: string[]; abandoned: string[] } {
  // A supervisor is recorded before it makes its directory, so the directories are listed first.
  const all = ofEachRun(cache, 'scratch');
  const live = recordedSupervisors(dirname(cache)).filter(({ probe }) => probe.liveness() !== 'dead');
  const used = all.filter((scratch) => {
    // Release 0.1.0 recorded its supervisor only in this name.
    const pid = /^(\d+)-/.exec(basename(scratch))?.[1];
    return pid ? pidIsAlive(Number(pid)) : live.some(({ run }) => run === basename(dirname(dirname(scratch))));
  });
  return { used, abandoned: all.filter((scratch) => !used.includes(scratch)) };
}

/** The checkouts and tool caches, which the next run makes again. */
const rebuildable = (cache: string): string[] => named(cache, /^(?!runs$|trash-)/);

/** What supervisors that were killed had no time to delete. */
function leftovers(cache: string): string[] {
  return [...trashIn(cache), ...scratchOf(cache).abandoned];
}

/** Takes parts out of a cache, unless a run is using it. Returns what is to be deleted. */
function evict(cache: string, parts: string[] = rebuildable(cache)): string[] {
  if (!isRealDirectory(cache)) return [];
  // The lock is an empty file, so that a full disk has room for it.
  const lock = openSync(trimLock(cache), constants.O_CREAT | constants.O_WRONLY | constants.O_NOFOLLOW, 0o600);
  try {
    futimesSync(lock, new Date(), new Date());
    if (scratchOf(cache).used.length > 0) return [];
    return parts.map((path) => moveToTrash(dirname(cache), path));
  } finally {
    closeSync(lock);
    rmSync(trimLock(cache), { force: true });
  }
}

/** Frees all of one repository's cache that no run needs. Returns the bytes. */
export async function emptyCache(cache: string): Promise<number> {
  forgetDeadSupervisors(dirname(cache));
  return (await free(leftovers(cache))) + (await free(evict(cache)));
}

/** Deletes the least recently used caches until the rest fit the limit. Assignments keep their workspaces. */
export async function trimCache(root: string, maxBytes: number = MAX_REBUILDABLE_BYTES): Promise<void> {
  const caches = named(root, /^[\da-f]{16}$/)
    .map((cache) => ({ cache, idleMs: ageOf(cache) ?? 0 }))
    .sort((a, b) => a.idleMs - b.idleMs);
  let bytesLeft = maxBytes;
  for (const { cache, idleMs } of caches) {
    await free(leftovers(cache));
    if (idleMs > MAX_IDLE_MS) {
      await free(evict(cache, ofEachRun(cache, 'work').length > 0 ? rebuildable(cache) : [cache]));
      continue;
    }
    const bytes = await bytesOnDisk(rebuildable(cache));
    if (bytes <= bytesLeft) bytesLeft -= bytes;
    else await free(evict(cache));
  }
  await free(trashIn(root));
}
