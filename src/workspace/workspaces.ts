import { randomUUID } from 'node:crypto';
import { copyFileSync, existsSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Place } from '../sandbox/contract.ts';
import { removeTrees } from '../support/files.ts';
import type { Warning } from '../support/warning.ts';
import { type BaseCheckout, prepareBaseCheckout, type WorkspacesOptions } from './base-checkout.ts';
import type { FirstBuild } from './builds/first-build.ts';
import type { Builds } from './builds/open-builds.ts';
import type { CommandKind } from './builds/warm-starts.ts';
import { buildCache, keptWorkspaces, moveToTrash } from './cache/cache.ts';
import { joinRecords } from './file-names.ts';
import { git } from './git/git.ts';
import type { Snapshot } from './git/snapshot.ts';
import { Places, type Trust } from './places.ts';
import { type Effect, type ReadBackRequest, readBack } from './readback.ts';
import { readStartMark, startMark, startMarkPath, startMarkText } from './start-mark.ts';
import type { WatchedStore } from './trees/damage.ts';
import type { ChangedPaths, FileTree, WalkRules } from './trees/file-tree.ts';
import { pointGitAt, TRUST_COPIED_INDEX } from './trees/git-directory.ts';
import { recordFilteredChanges } from './trees/workspace-filters.ts';
import type { Workspace } from './workspace.ts';

const forkOf = (parent: Workspace, tree: FileTree): Workspace => ({
  ...parent,
  tree,
  ancestors: [...parent.ancestors, parent.tree],
});

/** All the file trees of one run. Each starts from one cached checkout of its base, in which nothing runs. */
export class Workspaces {
  readonly root: Workspace;
  /** The commit at which the user launched, and whether the root has its files. Else agents have written some of them. */
  readonly launchBase: Snapshot;
  readonly isUsersBase: boolean;
  readonly warnings: Warning[];
  /** Where the user keeps the ignored files that workspaces get, such as `node_modules`. */
  readonly dependencyPaths: string[];
  readonly #options: WorkspacesOptions;
  readonly #store: WatchedStore;
  readonly #included: Set<string>;
  readonly #places: Places;
  #builds: Builds = {};
  #isFixedDirectoryTaken = false;
  #forks = 0;

  private constructor(options: WorkspacesOptions, baseCheckout: BaseCheckout) {
    const { store, included, warnings } = baseCheckout;
    this.root = {
      tree: store.root,
      snapshot: options.history.base,
      index: join(store.root.directory, 'index'),
      ancestors: [],
    };
    this.launchBase = options.launchBase ?? options.history.base;
    this.isUsersBase = this.launchBase.tree === options.history.base.tree;
    this.warnings = warnings;
    this.dependencyPaths = included.map(({ source }) => source);
    this.#options = options;
    this.#store = store;
    this.#included = new Set(included.map(({ path }) => path));
    this.#places = new Places(options, baseCheckout);
  }

  static async open(options: WorkspacesOptions): Promise<Workspaces> {
    const workspaces = new Workspaces(options, await prepareBaseCheckout(options));
    await workspaces.#places.prepare();
    if (workspaces.#places.toolchains.keepsCompiledCode) await workspaces.#openBuilds();
    workspaces.warnings.push(...workspaces.#places.warnings);
    return workspaces;
  }

  get shownPaths(): string[] {
    return this.#places.shownPaths;
  }

  /** Undefined in a project that has nothing to compile. */
  get firstBuild(): FirstBuild | undefined {
    return this.#builds.firstBuild;
  }

  /** A temporary workspace that starts with the files of `parent`. It is deleted when this supervisor ends. */
  async fork(parent: Workspace): Promise<Workspace> {
    const directory = join(this.#options.scratch, `tree-${this.#forks++}`);
    return forkOf(parent, await this.#store.fork(parent.tree, directory));
  }

  /**
   * The workspace of one run of a check. It is always new: cleaning up after a check would miss what it did to ignored
   * files. Where each workspace has a path of its own, checks take turns at one, since a build is of use only at the
   * path at which it was made. For `downloadsOnly`, see `WarmStarts.of`.
   */
  async forCheck(prepared: Workspace, command: string, downloadsOnly: boolean): Promise<Workspace> {
    const fixed = this.#isFixedDirectoryTaken ? undefined : this.#store.fixedDirectory;
    const { warmStarts } = this.#builds;
    const isWarm = (this.#places.canMount || fixed) && warmStarts?.isUsedBy('check', command);
    const starting = isWarm ? warmStarts?.of(prepared, downloadsOnly) : undefined;
    if (!fixed) return this.fork((await starting) ?? prepared);
    this.#isFixedDirectoryTaken = true;
    const start = (await starting) ?? prepared;
    const tree = await this.#store.fork(start.tree, fixed);
    const discard = (): void => {
      tree.discard();
      this.#isFixedDirectoryTaken = false;
    };
    return forkOf(start, { ...tree, discard });
  }

  /** Where a setup is to run: in the checked-out tree itself, or in a fork of it that holds an earlier build. */
  async forSetup(checkedOut: Workspace, command: string): Promise<Workspace> {
    const { warmStarts } = this.#builds;
    const start = warmStarts?.isUsedBy('setup', command) ? await warmStarts.of(checkedOut) : checkedOut;
    return start === checkedOut ? checkedOut : this.fork(start);
  }

  /** Saves what a trusted command built in its workspace, in which no command may run afterwards. */
  async keepBuild(workspace: Workspace, kind: CommandKind, command: string): Promise<void> {
    if (this.cwd(workspace) === this.#pathOfBuilds) await this.#builds.warmStarts?.keep(workspace, kind, command);
  }

  /** Discards a tree that others were forked from. None of them may still be in use. */
  async discardPrepared(prepared: Workspace): Promise<void> {
    await this.#builds.warmStarts?.release(prepared);
    if (prepared !== this.root) prepared.tree.discard();
  }

  /** A fork in which the files of `work` are uncommitted changes. */
  async forkWith(parent: Workspace, work: Snapshot): Promise<Workspace> {
    const workspace = await this.fork(parent);
    if (work !== parent.snapshot) await this.#switchTo(workspace, work);
    return workspace;
  }

  /** A workspace with this snapshot checked out. */
  async checkOut(snapshot: Snapshot): Promise<Workspace> {
    const workspace = await this.fork(this.root);
    if (snapshot === this.root.snapshot) return workspace;
    const index = await this.#switchTo(workspace, snapshot);
    pointGitAt(workspace.tree.files, snapshot.commit, index);
    const { repository } = this.#options.history;
    await recordFilteredChanges({ repository, snapshot, files: workspace.tree.files, index });
    return { ...workspace, snapshot, index };
  }

  /** Whether an assignment still has a workspace that started from this commit, from before a stop or a crash. */
  isKept(assignment: string, start: string): boolean {
    return isDeepStrictEqual(readStartMark(this.#directoryOf(assignment)), startMark(this.#options.sandbox, start));
  }

  /** The assignment's kept workspace, or else a fork of `parent` with `carried` as its uncommitted work. */
  async forWorker(assignment: string, parent: Workspace, carried: () => Promise<Snapshot>): Promise<Workspace> {
    const directory = this.#directoryOf(assignment);
    const kept = this.isKept(assignment, parent.snapshot.commit);
    if (!kept && existsSync(directory)) await removeTrees([moveToTrash(this.#options.scratch, directory)]);
    const warmStarts = this.#places.canMount ? this.#builds.warmStarts : undefined;
    if (warmStarts || this.#places.toolchains.compilerCaches().length > 0)
      await this.firstBuild?.ended(this.#options.onWait);
    const start = (await warmStarts?.of(parent)) ?? parent;
    const workspace = forkOf(start, await this.#store.fork(start.tree, directory, kept));
    if (kept) {
      if (this.#options.sandbox.withMounts) await warmStarts?.forgetOwnBuild(workspace);
      return workspace;
    }
    const earlier = await carried();
    if (earlier !== parent.snapshot) await this.#switchTo(workspace, earlier);
    const mark = startMark(this.#options.sandbox, parent.snapshot.commit);
    this.#store.writeAsOld(startMarkPath(directory), startMarkText(mark));
    return workspace;
  }

  async readBack(assignment: string, request: Omit<ReadBackRequest, 'directory'>): Promise<Effect> {
    const { history, scratch } = this.#options;
    const { repository, blobs, base } = history;
    const sources = { repository, blobs, base, scratch, store: this.#store, included: this.#included };
    this.assertWorkerIntact(assignment);
    const effect = await readBack(sources, { ...request, directory: this.#directoryOf(assignment) });
    this.assertWorkerIntact(assignment, effect.fits ? effect.changes.map(({ path }) => path) : effect.paths);
    // Its work is sound, but its copy of the other files may not be.
    if (this.#store.isDamaged) this.#forget(assignment);
    return effect;
  }

  /** Stops the run if anything else has changed a tree that checks have run on. It looks at every file. */
  async assertIntact(): Promise<void> {
    this.#store.assertIntact();
  }

  /** Stops the run if a worker's files, or these paths beneath them, were damaged. A resume makes its tree again. */
  assertWorkerIntact(assignment: string, paths: readonly string[] = []): void {
    try {
      this.#store.assertIntactAt(this.#directoryOf(assignment), paths);
    } catch (error) {
      this.#forget(assignment);
      throw error;
    }
  }

  /** The next worker on this assignment gets a new workspace. */
  #forget(assignment: string): void {
    rmSync(startMarkPath(this.#directoryOf(assignment)), { force: true });
  }

  /** The files that commands have written in a workspace, outside git's directory and the dependencies. */
  async writtenIn({ tree }: Workspace): Promise<string[]> {
    return [...(await this.#changedIn(tree, () => false)).written.keys()];
  }

  get #pathOfBuilds(): string {
    const { canMount } = this.#places;
    return canMount ? this.#options.history.repository.root : join(this.#store.fixedDirectory ?? '', 'files');
  }

  async #openBuilds(): Promise<void> {
    const { openBuilds } = await import('./builds/open-builds.ts');
    const { history, scratch } = this.#options;
    this.#builds = openBuilds(this.#places, {
      history,
      scratch,
      cwd: this.#pathOfBuilds,
      directory: buildCache(history.repository, this.#pathOfBuilds),
      fork: (parent) => this.fork(parent),
      changedPaths: ({ tree, snapshot }) => this.#changedIn(tree, (path) => snapshot.isDirectory(path)),
      untrackedPaths: (workspace) => this.#untrackedBeneath(workspace),
    });
  }

  async #untrackedBeneath(workspace: Workspace): Promise<string[]> {
    const { ancestors, warm } = workspace;
    const prepared = ancestors.filter((tree) => tree !== this.root.tree && tree !== warm?.tree);
    const written = await Promise.all(prepared.map((tree) => this.writtenIn({ ...workspace, tree })));
    return [...this.#included, ...written.flat()];
  }

  #changedIn({ directory }: FileTree, tracked: WalkRules['tracked']): Promise<ChangedPaths> {
    return this.#store.changedPaths(directory, {
      skip: (path) => path === '.git' || this.#included.has(path),
      tracked,
    });
  }

  /** The path at which commands see a workspace. */
  cwd({ tree }: Workspace): string {
    return this.#places.cwd(tree);
  }

  /** A command that names the user's checkout, made to name this workspace. */
  relocate({ tree }: Workspace, command: string): string {
    return this.#places.relocate(tree)(command);
  }

  place(workspace: Workspace, trust: Trust): Promise<Place> {
    return this.#places.of(workspace, trust);
  }

  /** Undoes what a setup did to tracked files, since the checks have to run on the very tree that the user gets. */
  async finishSetup({ tree, snapshot, index }: Workspace): Promise<void> {
    const rules = {
      skip: (path: string) => !snapshot.has(path),
      tracked: (path: string) => snapshot.isDirectory(path),
    };
    const { written, gone } = await this.#store.changedPaths(tree.directory, rules);
    const changed = [...written.keys(), ...gone].flatMap((path) => snapshot.filesAtOrUnder(path));
    if (changed.length === 0) return;
    const { repository } = this.#options.history;
    const ownIndex = this.#copyIndex(index, join(tree.directory, 'restored-index'));
    await git(repository, ['update-index', '--force-remove', '-z', '--stdin'], {
      index: ownIndex,
      workTree: tree.files,
      input: joinRecords(changed),
    });
    await git(repository, ['read-tree', '--reset', '-u', snapshot.commit], {
      index: ownIndex,
      config: TRUST_COPIED_INDEX.map((setting) => `core.${setting}`),
      ...tree.asWorkTree(),
    });
  }

  #directoryOf(assignment: string): string {
    return join(keptWorkspaces(this.#options.history.repository, this.#options.run), assignment);
  }

  /** Git reads again every file that is as new as its index. We know which ones changed, so the copy is dated ahead. */
  #copyIndex(from: string, to: string): string {
    copyFileSync(from, to);
    const soon = Date.now() / 1000 + 2;
    utimesSync(to, soon, soon);
    return to;
  }

  /** Writes only the files in which `target` differs, in a new fork. Returns our index of it. */
  async #switchTo({ tree, snapshot, index }: Workspace, target: Snapshot): Promise<string> {
    const ownIndex = this.#copyIndex(index, join(tree.directory, `index-${randomUUID()}`));
    const switchTrees = ['read-tree', '--reset', '-u', snapshot.commit, target.commit];
    const changed = [...snapshot.changesFromBase(), ...target.changesFromBase()];
    const deletes = changed.some(({ path }) => snapshot.entry(path) && !target.entry(path));
    // Only a deletion has to go through an overlay's mount. Files that are written in its top layer cover the old ones.
    const where = deletes ? tree.asWorkTree() : { workTree: tree.files };
    await git(this.#options.history.repository, switchTrees, { index: ownIndex, ...where });
    return ownIndex;
  }
}
