import type { Snapshot } from '../workspace/git/snapshot.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Workspaces } from '../workspace/workspaces.ts';
import type { CheckRun, LockFiles } from './job.ts';
import { readLockFiles } from './lock-files.ts';

const IDLE_TREES_KEPT = 2;

/** A tree with `setup` run on it. Checks and workers get forks of it, so it stays as it is. */
export interface PreparedTree {
  workspace: Workspace;
  /** The tree that was checked out, where the setup ran in a fork of its warm start. */
  beneath?: Workspace;
  setup?: CheckRun;
  /** As the setup left them, before its changes to tracked files were undone. */
  lockFiles?: LockFiles;
}

export interface Setup {
  command: string;
  run(workspace: Workspace): Promise<CheckRun>;
}

/** Prepares each tree once, and shares it among those who need it at the same time. */
export class PreparedTrees {
  readonly #workspaces: Workspaces;
  readonly #setup?: Setup;
  /** By commit, the least recently used first. */
  readonly #trees = new Map<string, { prepared: Promise<PreparedTree>; users: number }>();
  readonly #inUse = new Set<Promise<unknown>>();

  constructor(workspaces: Workspaces, setup?: Setup) {
    this.#workspaces = workspaces;
    this.#setup = setup;
  }

  use<T>(snapshot: Snapshot, work: (prepared: PreparedTree) => Promise<T>): Promise<T> {
    const shared = this.#trees.get(snapshot.commit) ?? { prepared: this.#prepare(snapshot), users: 0 };
    this.#trees.delete(snapshot.commit);
    this.#trees.set(snapshot.commit, shared);
    shared.users++;
    const using = shared.prepared.then(work).finally(async () => {
      shared.users--;
      await this.#dropIdle();
      this.#inUse.delete(using);
    });
    this.#inUse.add(using);
    return using;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#inUse);
    for (const commit of this.#trees.keys()) await this.#drop(commit);
  }

  async #prepare(snapshot: Snapshot): Promise<PreparedTree> {
    const workspaces = this.#workspaces;
    if (!this.#setup && snapshot === workspaces.root.snapshot) return { workspace: workspaces.root };
    const checkedOut = await workspaces.checkOut(snapshot);
    if (!this.#setup) return { workspace: checkedOut };
    const workspace = await workspaces.forSetup(checkedOut, this.#setup.command);
    const setup = await this.#setup.run(workspace);
    const lockFiles = setup.state === 'passed' ? readLockFiles(workspace) : undefined;
    await workspaces.finishSetup(workspace);
    return { workspace, beneath: workspace === checkedOut ? undefined : checkedOut, setup, lockFiles };
  }

  /** The base stays. A tree whose setup failed goes at once, so that asking again runs the setup again. */
  async #dropIdle(): Promise<void> {
    const isIdle = (commit: string): boolean => this.#trees.get(commit)?.users === 0;
    const { commit: base } = this.#workspaces.root.snapshot;
    const idle = [...this.#trees.keys()].filter((commit) => commit !== base && isIdle(commit)).reverse();
    for (const [age, commit] of idle.entries()) {
      const prepared = await this.#trees.get(commit)?.prepared.catch(() => undefined);
      const setupFailed = prepared?.setup !== undefined && prepared.setup.state !== 'passed';
      if (isIdle(commit) && (setupFailed || age >= IDLE_TREES_KEPT)) await this.#drop(commit);
    }
  }

  async #drop(commit: string): Promise<void> {
    const dropped = this.#trees.get(commit);
    this.#trees.delete(commit);
    const prepared = await dropped?.prepared.catch(() => undefined);
    for (const workspace of [prepared?.workspace, prepared?.beneath]) {
      if (workspace) await this.#workspaces.discardPrepared(workspace);
    }
  }
}
