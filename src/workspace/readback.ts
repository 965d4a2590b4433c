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

/** A new file that is named like a secret is work only if it is an artifact or was moved, and the user has none there. */
function secretsAmong(added: string[], deleted: Set<string>, artifacts: readonly string[], checkout: string): string[] {
  const kindOf = (path: string): string => extname(path) || basename(path);
  const movedKinds = new Set([...deleted].filter(isNamedLikeSecret).map(kindOf));
  return added.filter(isNamedLikeSecret).filter((path) => {
    const isWork = artifacts.includes(path) || movedKinds.has(kindOf(path));
    return !isWork || existsSync(nameToBytes(join(checkout, path)));
  });
}

/** What really changed in a workspace. Nothing in its `.git` is read or run. */
export async function readBack(sources: ReadBackSources, request: ReadBackRequest): Promise<Effect> {
  const { repository, store, base, included, scratch } = sources;
  const { directory, start, artifacts, placeholders } = request;
  const files = join(directory, 'files');
  const { written, gone } = await store.changedPaths(directory, {
    skip: (path) => /(^|\/)\.git$/i.test(path) || (included.has(path) && !artifacts.includes(path)),
    tracked: (path) => start.isDirectory(path),
  });
  const deleted = new Set(gone.flatMap((path) => start.filesAtOrUnder(path)).filter((path) => !written.has(path)));

  const submodules = new Set(
    [...start.submodules.keys()].filter((path) => start.isDirectory(path) && !deleted.has(path) && !written.has(path)),
  );
  const toolCaches = new Set([...written.keys()].flatMap((path) => /^(.+)\/CACHEDIR\.TAG$/.exec(path)?.[1] ?? []));
  const isToolOutput = (path: string): boolean =>
    isUntrackedToolOutput(start, path) ||
    isAtOrUnder(path, toolCaches) ||
    (written.get(path) === 0 && covers(placeholders, path));
  const added = [...written.keys()].filter((path) => !start.entry(path));
  const inSubmodules = added.filter((path) => isAtOrUnder(path, submodules));
  // An artifact that is a directory keeps the ignored files in it. A tool's output is kept only if it is itself named.
  const toolOutput = added.filter((path) => isToolOutput(path) && !artifacts.includes(path));
  for (const path of [...inSubmodules, ...toolOutput]) written.delete(path);

  const candidates = added.filter((path) => written.has(path));
  const secrets = secretsAmong(candidates, deleted, artifacts, repository.root);
  for (const path of secrets) written.delete(path);

  const newArtifacts = artifacts.filter((path) => !base.has(path));
  const undecided = added.filter((path) => written.has(path) && !covers(newArtifacts, path));
  const ignoreEdits = { files, written: [...written.keys()].filter(isIgnoreFile), deleted };
  const rulesChanged = start !== base || ignoreEdits.written.length > 0 || [...deleted].some(isIgnoreFile);
  const ignored = new Set<string>();
  if (undecided.length > 0) {
    const queries = [ignoredIn(sources, base, undecided)];
    if (rulesChanged) queries.push(ignoredIn(sources, start, undecided, ignoreEdits));
    for (const path of (await Promise.all(queries)).flat()) ignored.add(path);
  }
  for (const path of ignored) written.delete(path);

  const edits = (): TreeEdits => ({ repository, start, files, written: [...written.keys()], deleted, scratch });
  const filterEdits = await editsThatRemoveFilters(edits());
  const unfiltering = filterEdits.some((path) => isAttributesFile(path) && !artifacts.includes(path))
    ? filterEdits
    : [];
  for (const path of unfiltering) {
    // Git would still read the worker's attributes from the tree.
    if (written.delete(path) && isAttributesFile(path)) rmSync(nameToBytes(join(files, path)));
    deleted.delete(path);
  }

  const paths = [...written.keys()];
  const bytes = [...written.values()].reduce((sum, size) => sum + size, 0);
  if (bytes > MAX_EFFECT_BYTES || paths.length + deleted.size > MAX_EFFECT_FILES) {
    const sizeOf = (path: string): number => written.get(path) ?? 0;
    const largest = paths.reduce((most, path) => (sizeOf(path) > sizeOf(most) ? path : most), paths[0] ?? '');
    return { fits: false, paths: [...paths, ...deleted], bytes, largest };
  }
  const attributes = start.rulesFor('.gitattributes', paths).filter((path) => !deleted.has(path));
  const known = new Map([...attributes, ...paths].map((path) => [path, start.entry(path)]));
  const entries = await filteredOnce(edits(), await storeFiles(repository, { paths, known, workTree: files, scratch }));
  const stored = [...entries].flatMap(([path, after]) =>
    after === start.entry(path) ? [] : [{ path, before: start.entry(path), after }],
  );
  const removed = [...deleted].map((path) => ({ path, before: start.entry(path) }));
  return {
    fits: true,
    changes: [...stored, ...removed].sort((a, b) => (a.path < b.path ? -1 : 1)),
    dropped: [
      ...inSubmodules.filter((path) => !isToolOutput(path)),
      ...sourcesAmong(ignored),
      ...secrets,
      ...unfiltering,
    ],
  };
}
