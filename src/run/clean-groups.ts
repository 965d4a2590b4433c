// The part of `clean` that is about waves and rivals: the base and the agents' inputs that their runs share.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { groupCleanedPath, groupDirectory, groupIds, groupIsRunning, memberIds } from '../journal/group.ts';
import { type Home, journalPath, type RunLocation } from '../journal/layout.ts';
import { isCleaned } from '../journal/load.ts';
import { NewerFormat } from '../support/versions.ts';
import { entriesOf } from '../workspace/cache/disk-use.ts';

/** A group's records stay, as its runs' journals do. */
const STAYING = ['group.json', 'members', 'wave.ndjson', 'cleaned'];

/** By the id of a group, and of each of its runs: why it is kept as a whole. */
export type HeldGroups = Map<string, 'running' | 'stopped'>;

/** A record that cannot be read names no supervisor, but one from a newer fak may have one. */
function mayBeGoing(group: RunLocation): boolean {
  try {
    return groupIsRunning(group);
  } catch (error) {
    return error instanceof NewerFormat;
  }
}

/** `resumable` are the ids of the groups that have work left. An item that has finished may be the base of another. */
export function heldGroups(home: Home, resumable: readonly string[]): HeldGroups {
  const held: HeldGroups = new Map();
  for (const id of groupIds(home)) {
    const reason = mayBeGoing({ home, id }) ? 'running' : resumable.includes(id) && 'stopped';
    if (reason) for (const each of [id, ...memberIds({ home, id })]) held.set(each, reason);
  }
  return held;
}

/** Marks each group that has no run left to keep. Returns the ids of all that are marked, and their files. */
export function markCleanedGroups(home: Home, held: HeldGroups): { ids: string[]; files: string[] } {
  const isGone = (run: RunLocation): boolean => isCleaned(run) || !existsSync(journalPath(run));
  const groups = groupIds(home)
    .map((id) => ({ home, id }))
    .filter((group) => !held.has(group.id) && memberIds(group).every((id) => isGone({ home, id })))
    .filter((group) => {
      // A resume names its supervisor before it looks for the mark, so one of the two always sees the other.
      writeFileSync(groupCleanedPath(group), '', { mode: 0o600 });
      const wasResumed = mayBeGoing(group);
      if (wasResumed) rmSync(groupCleanedPath(group));
      return !wasResumed;
    });
  const files = groups.flatMap((group) => entriesOf(groupDirectory(group)));
  return { ids: groups.map(({ id }) => id), files: files.filter((path) => !STAYING.includes(basename(path))) };
}
