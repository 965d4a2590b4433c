import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { isText, joinRecords, splitRecords } from '../file-names.ts';
import { git, gitThen, type Repository } from './git.ts';

const MAX_INLINE_ENTRIES = 100;
const MAX_SEPARATE_SYNCS = 10;

/** `<mode> <object id>` by path. */
export type Entries = ReadonlyMap<string, string | undefined>;

/** A new index that holds these entries and no others. */
export async function indexOf(repository: Repository, entries: Entries, scratch: string): Promise<string> {
  const index = join(mkdtempSync(join(scratch, 'index-')), 'index');
  const records = [...entries].flatMap(([path, entry]) => (entry ? [`${entry}\t${path}`] : []));
  if (records.length > 0)
    await git(repository, ['update-index', '-z', '--index-info'], { index, input: joinRecords(records) });
  return index;
}

export interface StoreRequest {
  paths: readonly string[];
  /** What git had at these paths before, and the attribute files that apply to them: both decide line ends. */
  known: Entries;
  /** A tree of our own, in place of the user's checkout. */
  workTree?: string;
  /** Only find the entries, and keep the files out of the object store. */
  dryRun?: boolean;
  scratch: string;
}

/** Stores files as `git add` would, and returns their entries with the known ones. */
export async function storeFiles(repository: Repository, request: StoreRequest): Promise<Map<string, string>> {
  const { paths, known, workTree, dryRun, scratch } = request;
  if (paths.length === 0) return new Map();
  // A few known entries go on the command line, which saves a process.
  const inline = known.size <= MAX_INLINE_ENTRIES && [...known.keys()].every(isText);
  const options = { index: await indexOf(repository, inline ? new Map() : known, scratch), workTree };
  const entryFlags = [...(inline ? known : [])].flatMap(([path, entry]) =>
    entry ? ['--cacheinfo', `${entry.replace(' ', ',')},${path}`] : [],
  );
  const input = joinRecords(paths);
  // One sync for them all, in place of one for each.
  const config = paths.length > MAX_SEPARATE_SYNCS ? ['core.fsyncMethod=batch'] : [];
  const update = [
    'update-index',
    '--add',
    '--replace',
    ...entryFlags,
    ...(dryRun ? ['--info-only'] : []),
    '-z',
    '--stdin',
  ];
  const listing = await gitThen(repository, update, ['ls-files', '--stage', '-z'], { ...options, input, config });
  return new Map(
    splitRecords(listing).map((record) => {
      const tab = record.indexOf('\t');
      return [record.slice(tab + 1), record.slice(0, tab - 2)];
    }),
  );
}
