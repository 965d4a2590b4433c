import { existsSync, lutimesSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { DAY_MS } from '../cache/cache.ts';
import { nameToBytes, parentsOf } from '../file-names.ts';
import type { History } from '../git/history.ts';
import { ignoredIn } from '../git/ignored.ts';
import type { Snapshot } from '../git/snapshot.ts';
import type { ChangedPaths } from '../trees/file-tree.ts';
import type { Workspace } from '../workspace.ts';
import { INTERMEDIATES, profilesAmong } from './cargo-parts.ts';
import { type BuildPart, linkParts, type SavedBuild, SavedBuilds } from './saved-builds.ts';
import { SeenCommands } from './seen-commands.ts';
import { sourceDigests } from './source-digests.ts';

/** Cargo never deletes what an older compiler or an older version of a dependency left. */
const MAX_PART_AGE_MS = 60 * DAY_MS;
const CACHE_TAG = 'Signature: 8a477f597d28d172789f06886806bc55\n';

/** Cargo writes this file only into a directory that it has just made. */
const tagOf = (directory: string): string => `${directory}/CACHEDIR.TAG`;

export type CommandKind = 'setup' | 'check';

export interface WarmStartOptions {
  history: History;
  /** Holds what is kept from one run to the next. */
  directory: string;
  scratch: string;
  /** The path at which builds are made. */
  cwd: string;
  fork(parent: Workspace): Promise<Workspace>;
  changedPaths(workspace: Workspace): Promise<ChangedPaths>;
  /** What it had beside its commit before its command began: the provided paths, and what a setup wrote. */
  untrackedPaths(workspace: Workspace): Promise<string[]>;
}

const buildDirectoriesOf = (parts: readonly BuildPart[]): string[] => [
  ...new Set(parts.map(({ directory }) => directory)),
];

/**
 * Keeps what Cargo built on the base, and gives each later tree the parts of it whose sources that tree has unchanged.
 * Git's content decides that, and never a file's time. A warm start is a fork of a prepared tree with those parts in it.
 * Nothing runs there: commands get forks of it. The build in the user's checkout is never used: nothing says which
 * sources it was made from, and it may hold secrets.
 */
export class WarmStarts {
  readonly #options: WarmStartOptions;
  readonly #builds: SavedBuilds;
  readonly #builders: Record<CommandKind, SeenCommands>;
  readonly #oneAtATime = pLimit(1);
  /** The warm starts of each prepared tree. One is made for each saved build. */
  readonly #starts = new Map<Workspace, Map<string, Promise<Workspace>>>();

  constructor(options: WarmStartOptions) {
    this.#options = options;
    this.#builds = new SavedBuilds(options.directory, options.scratch);
    this.#builders = {
      check: new SeenCommands(join(options.directory, 'checks'), 1),
      setup: new SeenCommands(join(options.directory, 'setups')),
    };
  }

  get hasBuild(): boolean {
    return this.#builds.newest() !== undefined;
  }

  /** A command that does not build has no use for a build directory, and `grep -r` would even search it. */
  isUsedBy(kind: CommandKind, command: string): boolean {
    return (kind === 'check' && /\bcargo\b/.test(command)) || this.#builders[kind].has(command);
  }

  /**
   * It is the prepared tree itself if nothing that was saved fits. With `downloadsOnly` it has nothing that was built
   * from the tree's files, for a command that lays other files over them.
   */
  async of(prepared: Workspace, downloadsOnly = false): Promise<Workspace> {
    const saved = this.#builds.newest();
    if (!saved) return prepared;
    const key = `${saved.id} ${downloadsOnly}`;
    const starts = this.#starts.get(prepared) ?? new Map<string, Promise<Workspace>>();
    const start = starts.get(key) ?? this.#make(prepared, saved, downloadsOnly);
    this.#starts.set(prepared, starts.set(key, start));
    return start;
  }

  /** Saves what a trusted command built in its workspace, in which no command may run afterwards. */
  async keep(workspace: Workspace, kind: CommandKind, command: string): Promise<void> {
    const { tree, snapshot, ancestors, warm } = workspace;
    const changed = await this.#options.changedPaths(workspace);
    // Further down, it lies beneath what a setup built, and that setup has saved its own.
    const start = warm && warm.tree === ancestors.at(-1) ? warm : { parts: [], tree };
    const known = buildDirectoriesOf(start.parts);
    const profiles = new Map<string, string>();
    for (const profile of profilesAmong(changed.written.keys())) {
      // Only a directory that is Cargo's own: `mkdir build` would fail if `build/cargo` were there already.
      const directory = parentsOf(profile).find((parent) => !snapshot.has(parent)) ?? '';
      if (known.includes(directory) || changed.written.has(tagOf(directory))) profiles.set(profile, directory);
    }
    if (profiles.size === 0) return;
    const save = async (): Promise<void> => {
      const { saveBuild } = await import('./save-build.ts');
      const untracked = await this.#options.untrackedPaths(workspace);
      const { history, cwd } = this.#options;
      await saveBuild(history, this.#builds, { tree, cwd, ancestors, changed, untracked, profiles, start });
      this.#builders[kind].add(command);
    };
    // A build that cannot be saved, as on a full disk, only leaves the next one more to do.
    await this.#oneAtATime(save).catch(() => {});
  }

  /**
   * A worker's overlay that is opened again may lie on another build than before. So what it had built on top goes, and
   * its edits are made newer than that build.
   */
  async forgetOwnBuild(workspace: Workspace): Promise<void> {
    const { files } = workspace.tree;
    const written = [...(await this.#options.changedPaths(workspace)).written.keys()];
    const now = new Date();
    for (const path of written) lutimesSync(nameToBytes(join(files, path)), now, now);
    const built = profilesAmong(written).flatMap((profile) => INTERMEDIATES.map((name) => join(profile, name)));
    const untracked = built.filter((path) => !workspace.snapshot.has(dirname(path)));
    for (const path of untracked) rmSync(nameToBytes(join(files, path)), { recursive: true, force: true });
  }

  /** Discards the warm starts of a prepared tree. Nothing may be using them. */
  async release(prepared: Workspace): Promise<void> {
    const making = this.#starts.get(prepared);
    if (!making) return;
    this.#starts.delete(prepared);
    const made = await Promise.allSettled(making.values());
    const starts = new Set(made.flatMap((each) => (each.status === 'fulfilled' ? each.value : [])));
    for (const start of starts) if (start !== prepared) start.tree.discard();
  }

  async #make(prepared: Workspace, saved: SavedBuild, downloadsOnly: boolean): Promise<Workspace> {
    const fitting = await this.#partsFor(prepared, saved);
    const parts = downloadsOnly ? fitting.filter(({ sources }) => sources.length === 0) : fitting;
    if (parts.length === 0) return prepared;
    const start = await this.#options.fork(prepared);
    const tree = { ...start.tree, unchanging: buildDirectoriesOf(parts) };
    try {
      await linkParts({ parts, locate: (path) => join(saved.files, path) }, tree.files);
      for (const directory of tree.unchanging) writeFileSync(join(tree.files, tagOf(directory)), CACHE_TAG);
      return { ...start, tree, warm: { parts, tree } };
    } catch {
      // Another run has just replaced this build, or else something has damaged it.
      tree.discard();
      this.#builds.remove([saved.id]);
      return this.of(prepared, downloadsOnly);
    }
  }

  async #partsFor({ tree, ancestors, snapshot }: Workspace, { parts }: SavedBuild): Promise<BuildPart[]> {
    const digestOf = sourceDigests(snapshot);
    const isCurrent = ({ sources, digest, builtAt }: BuildPart): boolean =>
      digest === digestOf(sources) && Math.abs(Date.now() - builtAt) < MAX_PART_AGE_MS;
    // A setup or `.worktreeinclude` may have put a build there, and two must not be mixed.
    const isFree = (directory: string): boolean =>
      parentsOf(directory).every((parent) => snapshot.isDirectory(parent)) &&
      !snapshot.has(directory) &&
      ![...ancestors, tree].some(({ files }) => existsSync(join(files, directory)));
    const free = buildDirectoriesOf(parts).filter(isFree);
    const usable = await this.#ignoredAmong(free, snapshot);
    return parts.filter((part) => usable.includes(part.directory) && isCurrent(part));
  }

  /** A directory that git does not ignore would look like a change to whatever asks git. */
  async #ignoredAmong(directories: string[], snapshot: Snapshot): Promise<string[]> {
    if (directories.length === 0) return [];
    const { history, scratch } = this.#options;
    const sources = { repository: history.repository, blobs: history.blobs, scratch };
    const ignored = await ignoredIn(sources, snapshot, directories.map(tagOf));
    return directories.filter((directory) => ignored.includes(tagOf(directory)));
  }
}
