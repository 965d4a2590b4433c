import { dirname, join } from 'node:path';
import { groupBy } from '../../support/collections.ts';
import { capture, systemToolsFirst } from '../../support/exec.ts';
import { removeTrees } from '../../support/files.ts';
import { isText, parentsOf } from '../file-names.ts';

/** Both share the blocks of a file where the file system can, which Node's own copy never does on macOS. */
const CLONE =
  process.platform === 'darwin' ? ['cp', '-RPpc'] : ['cp', '-RP', '--preserve=mode,timestamps', '--reflink=auto'];

/** Below this, starting a process costs more than it saves. */
const LEAST_BYTES = 4 * 2 ** 20;
const BYTES_PER_ENTRY = 2 ** 14;
const PATHS_PER_COMMAND = 500;

/**
 * Copies with `cp` those of the missing entries that come in bulk, and returns them. The caller copies the rest, and
 * whatever `cp` failed on. `missing` has the size of each, and with a directory it has all that is in it.
 */
export async function cloneInBulk(source: string, target: string, missing: Map<string, number>): Promise<Set<string>> {
  const outermostOf = (path: string): string => parentsOf(path).find((parent) => missing.has(parent)) ?? path;
  const cloned = new Set<string>();
  for (const [directory, paths] of groupBy(missing.keys(), (path) => dirname(outermostOf(path)))) {
    const bytes = paths.reduce((sum, path) => sum + (missing.get(path) ?? 0) + BYTES_PER_ENTRY, 0);
    if (bytes < LEAST_BYTES) continue;
    const outermost = paths.filter((path) => dirname(path) === directory);
    if (!outermost.every(isText)) continue;
    if (await clone(outermost, source, join(target, directory))) for (const path of paths) cloned.add(path);
    else for (const batch of batchesOf(outermost)) await removeTrees(batch.map((path) => join(target, path)));
  }
  return cloned;
}

function batchesOf(paths: readonly string[]): string[][] {
  const count = Math.ceil(paths.length / PATHS_PER_COMMAND);
  return Array.from({ length: count }, (_, at) => paths.slice(at * PATHS_PER_COMMAND, (at + 1) * PATHS_PER_COMMAND));
}

async function clone(paths: readonly string[], source: string, into: string): Promise<boolean> {
  const env = systemToolsFirst();
  for (const batch of batchesOf(paths)) {
    const { code } = await capture([...CLONE, ...batch.map((path) => join(source, path)), into], { env });
    if (code !== 0) return false;
  }
  return true;
}
