import { copyFileSync, existsSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Mount, Place, Sandbox } from '../guard/sandbox/contract.ts';
import { unlessMissing } from '../support/errors.ts';
import { privateDirectory, removeTrees } from '../support/files.ts';
import { cacheRoot, keptWorkspaces, repositoryCache, toolCache } from './cache.ts';
import { checkOut, pointGitAt, trustIndex } from './checkout.ts';
import { copiedStore } from './copied.ts';
import { joinRecords } from './file-names.ts';
import type { FileTree, TreeStore } from './file-tree.ts';
import { git } from './git.ts';
import type { History } from './history.ts';
import { layeredStore } from './layered.ts';
import { findProvided } from './provided.ts';
import { type Effect, type ReadBackRequest, readBack } from './readback.ts';
import { userDirectories } from './repository.ts';
import type { Snapshot } from './snapshot.ts';
import type { Survey } from './survey.ts';

/** A private tree in which git sees `snapshot` checked out. */
export interface Workspace {
  tree: FileTree;
  snapshot: Snapshot;
  /** Our own index of `snapshot`, which no command can reach. */
  index: string;
}

export interface WorkspacesOptions {
  history: History;
  survey: Survey;
  sandbox: Sandbox;
  run: string;
  /** Which of the repository's cached checkouts this run has to itself. */
  checkout: number;
  scratch: string;
  /** Where the runs are stored. */
  home: string;
}

/** All the file trees of one run. They grow from one cached checkout of its base, in which nothing runs. */
export class Workspaces {
  readonly root: Workspace;
  readonly missingSubmodules: string[];
  readonly #options: WorkspacesOptions;
  readonly #store: TreeStore;
  readonly #provided: Set<string>;
  readonly #objects: Mount[];
  readonly #hidden: string[];
  #forks = 0;

  private constructor(
    options: WorkspacesOptions,
    store: TreeStore,
    provided: string[],
    objects: Mount[],
    missing: string[],
  ) {
    const { base, repository } = options.history;
    this.root = { tree: store.root, snapshot: base, index: join(store.root.directory, 'index') };
    this.missingSubmodules = missing;
    this.#options = options;
    this.#store = store;
    this.#provided = new Set(provided);
    this.#objects = objects;
    this.#hidden = [...userDirectories(repository), cacheRoot(repository), options.home];
  }

  static async open(options: WorkspacesOptions): Promise<Workspaces> {
    const { history, survey, sandbox, scratch } = options;
    const { repository, base: snapshot } = history;
    const { withMounts } = sandbox;
    const mounted = sandbox.kind === 'bubblewrap';
    const base = privateDirectory(
      repositoryCache(repository),
      'checkouts',
      `${withMounts ? 'layered' : 'copied'}-${options.checkout}`,
    );
    utimesSync(repositoryCache(repository), new Date(), new Date());
    const files = join(base, 'files');
    const provided = await findProvided(repository, survey, snapshot);

    const objects: Mount[] = [];
    const shareObjects = (source: string): string => {
      const target = mounted ? `/run/fak-objects/${objects.length}` : source;
      objects.push({ kind: 'bind', source, target, writable: false });
      return target;
    };
    const keep = withMounts ? [] : provided.filter(({ isDirectory }) => isDirectory).map(({ path }) => path);
    const missing = await checkOut({ repository, snapshot, files, index: join(base, 'index'), keep, shareObjects });
    for (const { path, source } of provided.filter(({ isDirectory }) => !isDirectory)) {
      mkdirSync(dirname(join(files, path)), { recursive: true });
      copyFileSync(source, join(files, path));
    }

    const relink = mounted ? undefined : { checkout: repository.root, isTracked: (path: string) => snapshot.has(path) };
    const store = withMounts
      ? layeredStore({ base, provided, scratch, withMounts })
      : await copiedStore({ base, provided, relink });
    return new Workspaces(
      options,
      store as TreeStore,
      provided.map(({ path }) => path),
      objects,
      missing,
    );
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

  /** Undoes what commands did to the tracked files. */
  async restoreTracked({ tree, snapshot, index }: Workspace): Promise<void> {
    const rules = {
      skip: (path: string) => !snapshot.has(path),
      tracked: (path: string) => snapshot.children(path).length > 0,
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
    await git(repository, ['read-tree', '--reset', '-u', snapshot.commit], { index: own, ...tree.asWorkTree() });
  }

  /** Whether an assignment still has a workspace that started from this commit, from before a stop or a crash. */
  isKept(assignment: string, start: string): boolean {
    return unlessMissing(() => readFileSync(join(this.#directoryOf(assignment), 'start'), 'utf8')) === start;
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
    writeFileSync(join(directory, 'start'), stage.snapshot.commit);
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
    return this.#options.sandbox.kind === 'bubblewrap' ? this.#options.history.repository.root : tree.files;
  }

  place(workspace: Workspace, user: 'workers' | 'witness'): Place {
    const { history, scratch } = this.#options;
    const cwd = this.cwd(workspace);
    return {
      cwd,
      mounts: [...workspace.tree.mounts(cwd), ...this.#objects],
      hidden: this.#hidden,
      cache: privateDirectory(toolCache(history.repository, user)),
      temp: join(scratch, `temp-${this.#forks++}`),
    };
  }

  #directoryOf(assignment: string): string {
    return join(keptWorkspaces(this.#options.history.repository, this.#options.run), assignment);
  }

  #copyIndex(from: string, to: string): string {
    copyFileSync(from, to);
    trustIndex(to);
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
