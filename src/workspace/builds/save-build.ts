import { lstatSync, readFileSync, realpathSync } from 'node:fs';
import { join, posix } from 'node:path';
import { memoised } from '../../support/collections.ts';
import { capture } from '../../support/exec.ts';
import { isWithin } from '../../support/files.ts';
import { isAtOrUnder, modifiedAt, nameToBytes, parentsOf, splitRecords } from '../file-names.ts';
import type { History } from '../git/history.ts';
import { SYMLINK } from '../git/snapshot.ts';
import type { ChangedPaths, FileTree } from '../trees/file-tree.ts';
import { CargoPackages } from './cargo-packages.ts';
import { type CargoPart, INTERMEDIATES, partsOfProfile } from './cargo-parts.ts';
import { scriptRanAt, watchedPaths } from './cargo-records.ts';
import type { BuildPart, PartsAt, SavedBuilds } from './saved-builds.ts';
import { sourceDigests } from './source-digests.ts';

/** A tree of the base in which a trusted command has ended. */
export interface BuiltTree {
  tree: FileTree;
  /** The path at which the command saw it. */
  cwd: string;
  ancestors: readonly FileTree[];
  changed: ChangedPaths;
  /** The paths that it had from the start, and that git knows nothing of. */
  untracked: readonly string[];
  /** The directories in which it compiled, each with the build directory that holds it. */
  profiles: Map<string, string>;
  /** The parts that it started with, and the tree that holds them. */
  start: { parts: readonly BuildPart[]; tree: FileTree };
}

const isLockFile = (path: string): boolean => posix.basename(path) === 'Cargo.lock';

/** An overlay's own directory lacks what lies beneath it, so the entries are listed as a command would see them. */
async function entriesUnder(tree: FileTree, directory: string): Promise<string[]> {
  const { workTree = '', prefix = [] } = tree.asWorkTree();
  const { code, stdout, stderr } = await capture([...prefix, 'find', join(workTree, directory), '-print0']);
  if (code !== 0) throw new Error(stderr);
  return splitRecords(stdout).map((path) => path.slice(workTree.length + 1));
}

/** A lock file that git ignores was written by the command, or by a setup. */
async function readPackages(history: History, { tree, ancestors }: BuiltTree): Promise<CargoPackages> {
  const manifests = history.base.inBase((path) => posix.basename(path) === 'Cargo.toml');
  const lockFiles = manifests.flatMap(([path]) => {
    const inLayers = [...ancestors, tree].map(({ files }) => nameToBytes(join(files, path, '../Cargo.lock')));
    const topmost = inLayers.findLast((file) => lstatSync(file, { throwIfNoEntry: false })?.isFile());
    return topmost ? readFileSync(topmost, 'utf8') : [];
  });
  return CargoPackages.read(history, lockFiles);
}

/** When the command wrote each file that no part holds. A build script that is not run again would not write its own. */
function timesOfOtherFiles({ tree, changed, profiles }: BuiltTree): number[] {
  const ofParts = new Set([...profiles.keys()].flatMap((profile) => INTERMEDIATES.map((name) => join(profile, name))));
  const others = [...changed.written.keys()].filter((path) => !isAtOrUnder(path, ofParts));
  return others.map((path) => modifiedAt(join(tree.files, path)));
}

/** The parts that the tree holds now: those that the command built, and those that it left as they were. */
async function partsIn(history: History, built: BuiltTree, packages: CargoPackages): Promise<PartsAt> {
  const { base } = history;
  const { tree, changed, untracked, profiles, start } = built;
  const inherited = new Set(start.parts.flatMap(({ entries }) => entries.map(([path]) => path)));
  const locate = (path: string): string =>
    join(inherited.has(path) && !changed.written.has(path) ? start.tree.files : tree.files, path);
  const entryOf = (path: string): BuildPart['entries'][number] => {
    const stats = lstatSync(nameToBytes(locate(path)));
    return stats.isFile() ? [path, stats.size] : [path];
  };
  // The base says nothing of a package that holds other files too, or whose sources the command changed.
  const buildDirectories = new Set([...profiles.values(), ...start.parts.map(({ directory }) => directory)]);
  const edited = [...changed.written.keys(), ...changed.gone].filter((path) => !isAtOrUnder(path, buildDirectories));
  const unknown = [...edited, ...untracked].filter((path) => !isLockFile(path));
  const unknownDirectories = new Set(unknown.flatMap((path) => ['', ...parentsOf(path), path]));
  const digestOf = sourceDigests(base);
  const sourcesOf = memoised((owner?: string) => (owner === undefined ? [] : packages.sourcesOf(owner)));
  const earlier = new Map(start.parts.map((part) => [part.name, part]));
  const builtAt = Date.now();
  const root = realpathSync.native(built.cwd);
  const otherWrites = timesOfOtherFiles(built);
  const isInBase = (path: string): boolean =>
    path === '' || base.isDirectory(path) || base.entry(path)?.startsWith(SYMLINK) === false;

  /** A tree's files may be older than a build that it gets, so nothing of the tree is left to Cargo's look at times. */
  const alsoRead = (files: string[], owner: string, sources: string[]): string[] => {
    const starts = packages.directoriesOf(owner);
    const paths = watchedPaths(files, root).flatMap((path) =>
      posix.isAbsolute(path) ? path : starts.map((start) => posix.join(root, start, path)),
    );
    const inTree = new Set(paths.filter((path) => isWithin(path, root)).map((path) => posix.relative(root, path)));
    const covered = new Set([...sources, ...buildDirectories]);
    return sources.includes('') ? [] : [...inTree].filter((path) => !isAtOrUnder(path, covered));
  };

  const describe = ({ name, owner, paths }: CargoPart, directory: string): BuildPart[] => {
    const ofPackage = sourcesOf(owner);
    if (!ofPackage || ofPackage.some((each) => unknownDirectories.has(each))) return [];
    const before = earlier.get(name);
    if (before?.entries.length === paths.length && !paths.some((path) => changed.written.has(path))) return [before];
    const files = paths.map(locate);
    if (ofPackage.length > 0 && scriptRanAt(files, otherWrites)) return [];
    const others = alsoRead(files, owner ?? '', ofPackage);
    if (others.some((path) => unknownDirectories.has(path) || !isInBase(path))) return [];
    const sources = [...ofPackage, ...others];
    return [{ name, owner, directory, sources, digest: digestOf(sources), builtAt, entries: paths.map(entryOf) }];
  };

  const parts = start.parts.filter(({ name }) => !parentsOf(name).some((parent) => profiles.has(parent)));
  for (const [profile, directory] of profiles) {
    const found = partsOfProfile(profile, await entriesUnder(tree, profile));
    for (const part of found.flatMap((each) => describe(each, directory))) parts.push(part);
  }
  return { parts, locate };
}

/**
 * What other commands saved meanwhile, and that fits with `own`. Two builds of one crate need not be the same, so a
 * part is left out if `own` has another build of anything that it may have been linked with.
 */
function fittingParts(saved: readonly BuildPart[], own: readonly BuildPart[], packages: CargoPackages): BuildPart[] {
  const builtAt = new Map(own.map((part) => [part.name, part.builtAt]));
  const replaced = saved.filter((part) => builtAt.has(part.name) && builtAt.get(part.name) !== part.builtAt);
  const owners = new Set(replaced.map(({ owner }) => owner));
  const needsReplaced = memoised((owner: string) =>
    [...packages.withDependencies(owner)].some((name) => owners.has(name)),
  );
  return saved.filter(({ name, owner }) => !builtAt.has(name) && !(owner && needsReplaced(owner)));
}

export async function saveBuild(history: History, builds: SavedBuilds, built: BuiltTree): Promise<void> {
  const packages = await readPackages(history, built);
  const own = await partsIn(history, built, packages);
  const { files = '', parts = [] } = builds.newest() ?? {};
  const digestOf = sourceDigests(history.base);
  const startedWith = new Set(built.start.parts.map(({ name, builtAt }) => `${builtAt} ${name}`));
  const others = fittingParts(parts, own.parts, packages).filter(
    // One that the tree started with and no longer has was deleted, or built again from edited sources.
    ({ name, builtAt, sources, digest }) => digest === digestOf(sources) && !startedWith.has(`${builtAt} ${name}`),
  );
  await builds.save([own, { parts: others, locate: (path) => join(files, path) }]);
}
