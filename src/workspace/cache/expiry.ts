import { join } from 'node:path';
import { listIfThere, removeTrees } from '../../support/files.ts';
import { ageOf, DAY_MS } from './cache.ts';

/** How long the base's results, and the logs of `fak verify`, are kept. */
export const KEPT_MS = 3 * DAY_MS;

export function removeOldEntries(directory: string): void {
  const old = listIfThere(directory)
    .map((name) => join(directory, name))
    .filter((path) => (ageOf(path) ?? 0) > KEPT_MS);
  if (old.length > 0) void removeTrees(old, { background: true });
}
