import { type Stats, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parentsOf, splitRecords, statsAt } from '../file-names.ts';
import { Blobs, modeOf, objectId } from '../git/blobs.ts';
import type { Change } from '../git/change.ts';
import { git, type Repository, tryGit } from '../git/git.ts';
import { type Entries, storeFiles } from '../git/store-files.ts';
import { walk } from '../trees/file-tree.ts';

/** How the modes of files start, as against those of links and submodules. */
const REGULAR = '100';

export interface ApplyPlan {
  /** From what the working tree holds to what it will hold. */
  steps: Change[];
  conflicts: string[];
}

export const lstatIn = (root: string, path: string): Stats | undefined => statsAt(join(root, path));

/** Finds the changed paths at which the user has a file, and those that another file or directory blocks. */
export function findObstacles(
  root: string,
  changes: readonly Change[],
): { present: string[]; blocked: Map<string, string> } {
  const deleted = new Set(changes.flatMap(({ path, after }) => (after ? [] : [path])));
  const deletedByLowerCase = new Map([...deleted].map((path) => [path.toLowerCase(), path]));
  const present: string[] = [];
  const blocked = new Map<string, string>();
  for (const { path, before, after } of changes) {
    const obstacle = parentsOf(path).find((parent) => lstatIn(root, parent)?.isDirectory() === false);
    const stats = obstacle ? undefined : lstatIn(root, path);
    // Where names ignore case, a file that is renamed by case alone is already found under its new name.
    const oldName = before ? undefined : deletedByLowerCase.get(path.toLowerCase());
    if (stats && oldName && stats.ino === lstatIn(root, oldName)?.ino) continue;
    if (stats?.isFile() || stats?.isSymbolicLink()) present.push(path);
    else if (!after) continue;
    else if (obstacle && !deleted.has(obstacle)) blocked.set(path, obstacle);
    else if (stats && !stats.isDirectory()) blocked.set(path, path);
    else if (stats) {
      walk(join(root, path), (inner, found) => {
        if (!found.isDirectory() && !deleted.has(`${path}/${inner}`)) blocked.set(path, `${path}/${inner}`);
        return true;
      });
    }
  }
  return { present, blocked };
}

/** The files that a sparse checkout leaves out. */
async function sparseEntries(repository: Repository): Promise<Entries> {
  const records = splitRecords(await git(repository, ['ls-files', '-t', '--stage', '-z']));
  return new Map(
    records.flatMap((record) => {
      const tab = record.indexOf('\t');
      return record.startsWith('S ') ? [[record.slice(tab + 1), record.slice(2, tab - 2)]] : [];
    }),
  );
}

/** Merges the user's edits to a file with the result's. Returns undefined on a conflict. */
async function mergeFile(repository: Repository, entries: string[], scratch: string): Promise<string | undefined> {
  const [users = '', before = '', after = ''] = entries;
  if (!entries.every((entry) => entry.startsWith(REGULAR))) return undefined;
  const mode = modeOf(modeOf(after) === modeOf(before) ? users : after);
  if (objectId(users) === objectId(before)) return `${mode} ${objectId(after)}`;
  if (objectId(after) === objectId(before) || objectId(after) === objectId(users)) return `${mode} ${objectId(users)}`;
  const blobs = new Blobs(repository);
  const sides = await Promise.all(
    entries.map(async (entry, at) => {
      const file = join(scratch, `side-${at}`);
      writeFileSync(file, await blobs.read(entry));
      return file;
    }),
  );
  const { code, stdout } = await tryGit(repository, ['merge-file', '--stdout', ...sides]);
  return code === 0 ? `${mode} ${await blobs.store(stdout)}` : undefined;
}

/** Compares each path three ways. `earlier` is what an earlier apply of this run left, and is not the user's edit. */
export async function planApply(
  repository: Repository,
  changes: readonly Change[],
  earlier: Entries,
  scratch: string,
): Promise<ApplyPlan> {
  const { present, blocked } = findObstacles(repository.root, changes);
  const known = new Map(changes.map(({ path, before }) => [path, before]));
  const isPresent = new Set(present);
  // Where the result adds a file, the user's own is never merged. It may be a secret, so it is not stored.
  const [stored, untracked, sparse] = await Promise.all([
    storeFiles(repository, { paths: present.filter((path) => known.get(path)), known, scratch }),
    storeFiles(repository, { paths: present.filter((path) => !known.get(path)), known, scratch, dryRun: true }),
    changes.some(({ path, before }) => before && !isPresent.has(path)) ? sparseEntries(repository) : undefined,
  ]);
  const plan: ApplyPlan = { steps: [], conflicts: [...new Set(blocked.values())] };
  for (const { path, before, after } of changes.filter((change) => !blocked.has(change.path))) {
    const users = isPresent.has(path) ? (before ? stored : untracked).get(path) : sparse?.get(path);
    if (users === after) continue;
    const untouched = users === before || (earlier.has(path) && users === earlier.get(path));
    const merge = (from = '', to = ''): Promise<string | undefined> =>
      mergeFile(repository, [users ?? '', from, to], scratch);
    // The user's file holds what was applied earlier if taking that out of it would change it.
    const holdsEarlier = async (): Promise<boolean> => ((await merge(earlier.get(path), before)) ?? users) !== users;
    const target = untouched ? after : await merge((await holdsEarlier()) ? earlier.get(path) : before, after);
    // Only the index could say that a file outside a sparse checkout is deleted.
    if (!target && !(untouched && isPresent.has(path))) plan.conflicts.push(path);
    else if (target !== users) plan.steps.push({ path, before: users, after: target });
  }
  return plan;
}
