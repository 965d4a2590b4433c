import { copyFileSync, existsSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Place } from '../sandbox/contract.ts';
import { readIfThere, removeTrees } from '../support/files.ts';
import type { Warning } from '../support/warning.ts';
import { type BaseCheckout, prepareBaseCheckout, type WorkspacesOptions } from './base-checkout.ts';
import { keptWorkspaces } from './cache/cache.ts';
import { joinRecords } from './file-names.ts';
import { git } from './git/git.ts';
import type { Snapshot } from './git/snapshot.ts';
import { type CacheUser, Places } from './places.ts';
import { type Effect, type ReadBackRequest, readBack } from './readback.ts';
import type { FileTree, TreeStore } from './trees/file-tree.ts';
import { COPY_PROOF, pointGitAt } from './trees/git-directory.ts';

/** A private tree in which git sees `snapshot` checked out. */
export interface Workspace {
  tree: FileTree;
  snapshot: Snapshot;
  /** Our own index of `snapshot`, which no command can reach. */
  index: string;
}

/** All the file trees of one run. They grow from one cached checkout of its base, in which nothing runs. */
export class Workspaces {
  readonly root: Workspace;
  readonly warnings: Warning[];
  readonly #options: WorkspacesOptions;
  readonly #store: TreeStore;
  readonly #provided: Set<string>;
  readonly #places: Places;
  #forks = 0;

  private constructor(options: WorkspacesOptions, foundation: BaseCheckout) {
    const { store, provided, warnings } = foundation;
    this.root = { tree: store.root, snapshot: options.history.base, index: join(store.root.directory, 'index') };
    this.warnings = warnings;
    this.#options = options;
    this.#store = store;
    this.#provided = new Set(provided.map(({ path }) => path));
    this.#places = new Places(options, foundation);
  }

  static async open(options: WorkspacesOptions): Promise<Workspaces> {
    const workspaces = new Workspaces(options, await prepareBaseCheckout(options));
    await workspaces.#places.seedCaches();
    return workspaces;
  }

  /** A workspace that starts as `parent` is, and is of no use after this supervisor. */
  async fork(parent: Workspace): Promise<Workspace> {
    const directory = join(this.#options.scratch, `tree-${this.#forks++}`);
    return { ...parent, tree: await this.#store.fork(parent.tree, directory) };
  }

  /** A workspace with this snapshot checked out. */
  async checkOut(snapshot: Snapshot): Promise<Workspace> {
    const workspace = await this.fork(this.root);
    if (snapshot === this.root.snapshot) return workspace;
    const index = await this.#lay(workspace, snapshot);
    pointGitAt(workspace.tree.files, snapshot.commit, index);
    return { tree: workspace.tree, snapshot, index };
  }

  /** After a setup: the tracked files are the snapshot's again, and workers have what it downloaded. */
  async finishSetup(workspace: Workspace): Promise<void> {
    await Promise.all([this.#restoreTracked(workspace), this.#places.shareDownloads()]);
  }

  /** Whether an assignment still has a workspace that started from this commit, from before a stop or a crash. */
  isKept(assignment: string, start: string): boolean {
    return readIfThere(join(this.#directoryOf(assignment), 'start')) === this.#startMark(start);
  }

  /** An assignment's workspace: the one that it has, else a new one on `stage` with `carried` as uncommitted work. */
  async forWorker(assignment: string, stage: Workspace, carried: () => Promise<Snapshot>): Promise<Workspace> {
    const directory = this.#directoryOf(assignment);
    const kept = this.isKept(assignment, stage.snapshot.commit);
    if (!kept && existsSync(directory)) await removeTrees([directory]);
    const workspace = { ...stage, tree: await this.#store.fork(stage.tree, directory, kept) };
    if (kept) return workspace;
    const earlier = await carried();
    if (earlier !== stage.snapshot) await this.#lay(workspace, earlier);
    writeFileSync(join(directory, 'start'), this.#startMark(stage.snapshot.commit));
    return workspace;
  }

  readBack(assignment: string, request: Omit<ReadBackRequest, 'directory'>): Promise<Effect> {
    const { history, scratch } = this.#options;
    const { repository, blobs, base } = history;
    const sources = { repository, blobs, base, scratch, store: this.#store, provided: this.#provided };
    return readBack(sources, { ...request, directory: this.#directoryOf(assignment) });
  }

  /** The path at which commands see a workspace. */
  cwd({ tree }: Workspace): string {
    return this.#places.cwd(tree);
  }

  /** A command that names the user's checkout, made to name this workspace. */
  relocate({ tree }: Workspace, command: string): string {
    return this.#places.relocate(tree)(command);
  }

  place({ tree }: Workspace, user: CacheUser): Place {
    return this.#places.of(tree, user);
  }

  async #restoreTracked({ tree, snapshot, index }: Workspace): Promise<void> {
    const rules = {
      skip: (path: string) => !snapshot.has(path),
      tracked: (path: string) => snapshot.isDirectory(path),
    };
    const { written, gone } = await this.#store.touched(tree.directory, rules);
    const touched = [...written.keys(), ...gone].flatMap((path) => snapshot.filesAtOrUnder(path));
    if (touched.length === 0) return;
    const { repository } = this.#options.history;
    const own = this.#copyIndex(index, join(tree.directory, 'restored-index'));
    await git(repository, ['update-index', '--force-remove', '-z', '--stdin'], {
      index: own,
      workTree: tree.files,
      input: joinRecords(touched),
    });
    await git(repository, ['read-tree', '--reset', '-u', snapshot.commit], {
      index: own,
      config: COPY_PROOF.map((setting) => `core.${setting}`),
      ...tree.asWorkTree(),
    });
  }

  /** A resume may come with another sandbox, and an overlay's files are no whole copy. */
  #startMark(commit: string): string {
    return `${this.#options.sandbox.kind} ${this.#options.sandbox.withMounts ? 'layered' : 'copied'} ${commit}`;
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

  /** Writes only the files in which `target` differs. Returns our index of it. */
  async #lay({ tree, snapshot, index }: Workspace, target: Snapshot): Promise<string> {
    const own = this.#copyIndex(index, join(tree.directory, 'index'));
    const switchTrees = ['read-tree', '--reset', '-u', snapshot.commit, target.commit];
    await git(this.#options.history.repository, switchTrees, { index: own, ...tree.asWorkTree() });
    return own;
  }
}
