import { existsSync, rmSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { covers } from '../plan/paths.ts';
import { groupBy } from '../support/collections.ts';
import { isNamedLikeSecret } from '../support/secret-names.ts';
import { isAtOrUnder, nameToBytes, parentsOf } from './file-names.ts';
import type { Change } from './git/change.ts';
import { editsThatRemoveFilters, filteredOnce, isAttributesFile, type TreeEdits } from './git/filtered-files.ts';
import { type IgnoreSources, ignoredIn, isIgnoreFile } from './git/ignored.ts';
import type { Snapshot } from './git/snapshot.ts';
import { storeFiles } from './git/store-files.ts';
import type { TreeStore } from './trees/file-tree.ts';

export const MAX_EFFECT_BYTES = 100 * 2 ** 20;
export const MAX_EFFECT_FILES = 20_000;

const TOOL_OUTPUT =
  /(^|\/)(__pycache__|\.pytest_cache|\.mypy_cache|\.ruff_cache|\.hypothesis|\.tox|\.nox|\.venv|[^/]+\.egg-info|node_modules|\.nyc_output|\.gradle|\.DS_Store|\.coverage|\.eslintcache|[^/]+\.pyc)$/;
const NOT_SOURCE =
  /(^|\/)[^./]*$|\.(log|tmp|bak|orig|swp|pid|lock|cache|out|o|a|so|class|jar|map|tsbuildinfo|db|sqlite3?)$/;
const BUILD_OUTPUT = /^(.*?\/)?(dist|build|out|target|coverage|tmp|\.[^/]+)\//;
const MAX_HAND_WRITTEN_FILES = 10;

export interface ReadBackRequest {
  directory: string;
  start: Snapshot;
  artifacts: readonly string[];
  /** Empty files that the agent's sandbox leaves behind. */
  placeholders: readonly string[];
}

export type Effect =
  /** `dropped` names new source files that are left out. */
  | { fits: true; changes: Change[]; dropped: string[] }
  | { fits: false; paths: string[]; bytes: number; largest: string };

export interface ReadBackSources extends IgnoreSources {
  store: TreeStore;
  base: Snapshot;
  included: ReadonlySet<string>;
}

/** If the project tracks a directory with such a name, say as a fixture, files added to it are kept. */
function isUntrackedToolOutput(start: Snapshot, path: string): boolean {
  return [...parentsOf(path), path].some((each) => TOOL_OUTPUT.test(each) && !start.has(each));
}

/** A few files in a directory such as `build` may be written by hand. Many files there come from a tool. */
function sourcesAmong(paths: ReadonlySet<string>): string[] {
  const byOutput = groupBy(
    [...paths].filter((path) => !NOT_SOURCE.test(path)),
    (path) => BUILD_OUTPUT.exec(path)?.[0] ?? path,
  );
  return [...byOutput.values()].filter((files) => files.length <= MAX_HAND_WRITTEN_FILES).flat();
}

/** What a worker wrote, with the sizes, and what it deleted. Each step below takes out what is no part of its work. */
interface Edits {
  files: string;
  written: Map<string, number>;
  deleted: Set<string>;
}

const addedIn = ({ written }: Edits, start: Snapshot): string[] =>
  [...written.keys()].filter((path) => !start.entry(path));

/** Takes out what tools left, and new files in submodules. Returns those of the latter that no tool left. */
function dropToolOutput(edits: Edits, { start, artifacts, placeholders }: ReadBackRequest): string[] {
  const { written, deleted } = edits;
  const submodules = new Set(
    [...start.submodules.keys()].filter((path) => start.isDirectory(path) && !deleted.has(path) && !written.has(path)),
  );
  const toolCaches = new Set([...written.keys()].flatMap((path) => /^(.+)\/CACHEDIR\.TAG$/.exec(path)?.[1] ?? []));
  const isToolOutput = (path: string): boolean =>
    isUntrackedToolOutput(start, path) ||
    isAtOrUnder(path, toolCaches) ||
    (written.get(path) === 0 && covers(placeholders, path));
  const added = addedIn(edits, start);
  const inSubmodules = added.filter((path) => isAtOrUnder(path, submodules));
  // An artifact that is a directory keeps the ignored files in it. A tool's output is kept only if it is itself named.
  const toolOutput = added.filter((path) => isToolOutput(path) && !artifacts.includes(path));
  for (const path of [...inSubmodules, ...toolOutput]) written.delete(path);
  return inSubmodules.filter((path) => !isToolOutput(path));
}

/** A new file that is named like a secret is work only if it is an artifact or was moved, and the user has none there. */
function dropSecrets(edits: Edits, { start, artifacts }: ReadBackRequest, checkout: string): string[] {
  const kindOf = (path: string): string => extname(path) || basename(path);
  const movedKinds = new Set([...edits.deleted].filter(isNamedLikeSecret).map(kindOf));
  const isWork = (path: string): boolean =>
    (artifacts.includes(path) || movedKinds.has(kindOf(path))) && !existsSync(nameToBytes(join(checkout, path)));
  const secrets = addedIn(edits, start).filter((path) => isNamedLikeSecret(path) && !isWork(path));
  for (const path of secrets) edits.written.delete(path);
  return secrets;
}

/** Takes out new files that the base ignores, or the worker's own tree. Returns those that may be written by hand. */
async function dropIgnored(edits: Edits, request: ReadBackRequest, sources: ReadBackSources): Promise<string[]> {
  const { files, written, deleted } = edits;
  const { start, artifacts } = request;
  const { base } = sources;
  const newArtifacts = artifacts.filter((path) => !base.has(path));
  const undecided = addedIn(edits, start).filter((path) => !covers(newArtifacts, path));
  if (undecided.length === 0) return [];
  const ignoreEdits = { files, written: [...written.keys()].filter(isIgnoreFile), deleted };
  const rulesChanged = start !== base || ignoreEdits.written.length > 0 || [...deleted].some(isIgnoreFile);
  const answers = await Promise.all([
    ignoredIn(sources, base, undecided),
    rulesChanged ? ignoredIn(sources, start, undecided, ignoreEdits) : [],
  ]);
  const ignored = new Set(answers.flat());
  for (const path of ignored) written.delete(path);
  return sourcesAmong(ignored);
}

/** Takes out attributes that would store an encrypted file in the clear, unless they are artifacts. */
async function dropFilterRemovals(edits: Edits, request: ReadBackRequest, sources: ReadBackSources): Promise<string[]> {
  const { files, written, deleted } = edits;
  const removals = await editsThatRemoveFilters(asTreeEdits(edits, request, sources));
  if (removals.filter(isAttributesFile).every((path) => request.artifacts.includes(path))) return [];
  for (const path of removals) {
    // Git would still read the worker's attributes from the tree.
    if (written.delete(path) && isAttributesFile(path)) rmSync(nameToBytes(join(files, path)));
    deleted.delete(path);
  }
  return removals;
}

function asTreeEdits(edits: Edits, { start }: ReadBackRequest, { repository, scratch }: ReadBackSources): TreeEdits {
  return { ...edits, written: [...edits.written.keys()], repository, start, scratch };
}

/** Stores the written files in git. One that holds what it held before is no change. */
async function storeChanges(edits: TreeEdits): Promise<Change[]> {
  const { repository, start, files, written: paths, deleted, scratch } = edits;
  const attributes = start.rulesFor('.gitattributes', paths).filter((path) => !deleted.has(path));
  const known = new Map([...attributes, ...paths].map((path) => [path, start.entry(path)]));
  const entries = await filteredOnce(edits, await storeFiles(repository, { paths, known, workTree: files, scratch }));
  const stored = [...entries].flatMap(([path, after]) =>
    after === start.entry(path) ? [] : [{ path, before: start.entry(path), after }],
  );
  const removed = [...deleted].map((path) => ({ path, before: start.entry(path) }));
  return [...stored, ...removed].sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** What really changed in a workspace. Its own `.git` is never used: that could hide an edit or run a hook. */
export async function readBack(sources: ReadBackSources, request: ReadBackRequest): Promise<Effect> {
  const { repository, store, included } = sources;
  const { directory, start, artifacts } = request;
  const { written, gone } = await store.changedPaths(directory, {
    skip: (path) => /(^|\/)\.git$/i.test(path) || (included.has(path) && !artifacts.includes(path)),
    tracked: (path) => start.isDirectory(path),
  });
  const deleted = new Set(gone.flatMap((path) => start.filesAtOrUnder(path)).filter((path) => !written.has(path)));
  const edits = { files: join(directory, 'files'), written, deleted };

  const inSubmodules = dropToolOutput(edits, request);
  const secrets = dropSecrets(edits, request, repository.root);
  const ignored = await dropIgnored(edits, request, sources);
  const filterRemovals = await dropFilterRemovals(edits, request, sources);

  const paths = [...written.keys()];
  const bytes = [...written.values()].reduce((sum, size) => sum + size, 0);
  if (bytes > MAX_EFFECT_BYTES || paths.length + deleted.size > MAX_EFFECT_FILES) {
    const sizeOf = (path: string): number => written.get(path) ?? 0;
    const largest = paths.reduce((most, path) => (sizeOf(path) > sizeOf(most) ? path : most), paths[0] ?? '');
    return { fits: false, paths: [...paths, ...deleted], bytes, largest };
  }
  const changes = await storeChanges(asTreeEdits(edits, request, sources));
  return { fits: true, changes, dropped: [...inSubmodules, ...ignored, ...secrets, ...filterRemovals] };
}
