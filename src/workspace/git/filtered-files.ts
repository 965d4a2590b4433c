import { createHash } from 'node:crypto';
import { lstatSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { FakError, unlessMissing } from '../../support/errors.ts';
import { joinRecords, nameToBytes, splitRecords } from '../file-names.ts';
import { modeOf, objectId } from './blobs.ts';
import { type Filter, isPerFile } from './filters.ts';
import { filtersOf, type GitOptions, git, type Repository, tryGit } from './git.ts';
import type { Snapshot } from './snapshot.ts';
import { type Entries, indexOf } from './store-files.ts';

export const isAttributesFile = (path: string): boolean => basename(path) === '.gitattributes';

/** The content of a regular file. A link is not followed. */
export function contentOf(root: string, path: string): Buffer | undefined {
  const name = nameToBytes(join(root, path));
  return unlessMissing(() => (lstatSync(name).isFile() ? readFileSync(name) : undefined));
}

/** The id that git gives these very bytes, in the repository that has `otherId`. */
export function blobId(content: Buffer, otherId: string): string {
  const hash = createHash(otherId.length > 40 ? 'sha256' : 'sha1');
  return hash.update(`blob ${content.length}\0`).update(content).digest('hex');
}

/** The per-file filter of each path that has one. Attributes come from the index, and first from `workTree` if given. */
export async function filtersAt(
  repository: Repository,
  paths: readonly string[],
  options: Pick<GitOptions, 'index' | 'workTree'>,
): Promise<Map<string, Filter>> {
  const query = ['check-attr', ...(options.workTree ? [] : ['--cached']), '-z', '--stdin', 'filter'];
  const records = splitRecords(await git(repository, query, { ...options, input: joinRecords(paths) }));
  const filters = (await filtersOf(repository)).filter(isPerFile);
  const found = new Map<string, Filter>();
  for (let at = 0; at < records.length; at += 3) {
    const filter = filters.find(({ name }) => name === records[at + 2]);
    if (filter) found.set(records[at] ?? '', filter);
  }
  return found;
}

export const hasPerFileFilter = async (repository: Repository): Promise<boolean> =>
  (await filtersOf(repository)).some(isPerFile);

/** What a worker did in a tree that started as `start`. */
export interface TreeEdits {
  repository: Repository;
  start: Snapshot;
  files: string;
  written: readonly string[];
  deleted: ReadonlySet<string>;
  scratch: string;
}

async function filtersAfterEdits(edits: TreeEdits, paths: readonly string[]): Promise<Map<string, Filter>> {
  const { repository, start, files, deleted, scratch } = edits;
  const rules = start.rulesFor('.gitattributes', paths).filter((path) => !deleted.has(path));
  const index = await indexOf(repository, new Map(rules.map((path) => [path, start.entry(path)])), scratch);
  return filtersAt(repository, paths, { index, workTree: files });
}

/**
 * Attributes that take a file's filter away would store an encrypted file in the clear. Where they do, this returns
 * the changed attribute files, and the written files that only those give a filter.
 */
export async function editsThatRemoveFilters(edits: TreeEdits): Promise<string[]> {
  const { repository, start, written, deleted, scratch } = edits;
  const changedRules = [...written, ...deleted].filter(isAttributesFile);
  if (changedRules.length === 0 || !(await hasPerFileFilter(repository))) return [];
  const paths = [...start.filesAtOrUnder('').filter((path) => !deleted.has(path)), ...written];
  const rules = new Map(start.rulesFor('.gitattributes', paths).map((path) => [path, start.entry(path)]));
  const before = await filtersAt(repository, paths, { index: await indexOf(repository, rules, scratch) });
  const after = await filtersAfterEdits(edits, paths);
  if ([...before].every(([path, { name }]) => after.get(path)?.name === name)) return [];
  return [...changedRules, ...written.filter((path) => after.has(path) && !before.has(path))];
}

/** Whether git has had this object at this path, in the tree that the worker started from or in any branch. */
async function wasStoredAt({ repository, start }: TreeEdits, path: string, id: string): Promise<boolean> {
  if ((await tryGit(repository, ['cat-file', '-e', id])).code !== 0) return false;
  const query = ['log', '-1', '--format=%H', `--find-object=${id}`, start.commit, '--all', '--', `:(literal)${path}`];
  return (await tryGit(repository, query)).stdout.length > 0;
}

/** A filter that opens the file by its name, in place of reading its input, finds the user's file or none. */
async function assertInputWasRead(
  { repository }: TreeEdits,
  path: string,
  entry: string,
  content: Buffer,
): Promise<void> {
  const stored = await git(repository, ['cat-file', '--filters', `--path=${path}`, objectId(entry)]);
  if (stored.equals(content) || !stored.equals(contentOf(repository.root, path) ?? Buffer.alloc(0))) return;
  throw new FakError(
    `Git's filter for ${path} read the file in your checkout in place of its input, so the worker's version cannot be stored. Make its clean command read standard input, then resume.`,
  );
}

/** The entries of the written files, but a file that holds git's own form of itself is not filtered a second time. */
export async function filteredOnce(edits: TreeEdits, entries: Entries): Promise<Entries> {
  const { repository, start, files, written } = edits;
  if (written.length === 0 || !(await hasPerFileFilter(repository))) return entries;
  const corrected = new Map(entries);
  for (const [path, { clean }] of await filtersAfterEdits(edits, written)) {
    const [entry, content] = [entries.get(path), contentOf(files, path)];
    if (!entry || !content) continue;
    const id = blobId(content, start.commit);
    if (id === objectId(entry)) continue;
    if (await wasStoredAt(edits, path, id)) corrected.set(path, `${modeOf(entry)} ${id}`);
    else if (clean?.includes('%f')) await assertInputWasRead(edits, path, entry, content);
  }
  return corrected;
}
