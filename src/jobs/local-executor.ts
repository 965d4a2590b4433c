import { availableParallelism } from 'node:os';
import pLimit, { type LimitFunction } from 'p-limit';
import type { TurnResult } from '../agents/contract.ts';
import { runTurn } from '../agents/turn.ts';
import type { Settings } from '../plan/settings.ts';
import { Slots } from '../process/slots.ts';
import { diskIsFull } from '../support/stop.ts';
import type { Warning } from '../support/warning.ts';
import type { WorkspacesOptions } from '../workspace/base-checkout.ts';
import { isCacheFull } from '../workspace/cache/cache.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import type { Effect } from '../workspace/readback.ts';
import { type Workspace, Workspaces } from '../workspace/workspaces.ts';
import {
  type CheckJob,
  type CheckRun,
  type Executor,
  type ReadBack,
  SETUP,
  type TreeData,
  type TurnJob,
  type WorkerTree,
} from './job.ts';
import type { Machine } from './machine.ts';
import { PreparedTrees } from './prepared-trees.ts';
import { runCommand } from './run-command.ts';

export type LocalOptions = Omit<Machine, 'workspaces' | 'slots'> & Omit<WorkspacesOptions, 'hasSetup'>;

function defaultConcurrency({ allow_ports, network, sandbox }: Settings): number {
  // Without a loopback of their own, two checks could meet on a port or in a database.
  const isolated = sandbox && process.platform === 'linux' && allow_ports.length === 0 && network !== 'all';
  return isolated ? Math.min(4, Math.max(2, availableParallelism() >> 1)) : 1;
}

/** Does jobs in this process's sandbox. */
export class LocalExecutor implements Executor {
  /** What the workspaces lack of the user's checkout. */
  readonly warnings: Warning[];
  readonly #machine: Machine;
  readonly #limit: LimitFunction;
  readonly #trees: PreparedTrees;
  readonly #workerTrees = new Map<string, Workspace>();

  private constructor(machine: Machine) {
    const { settings, workspaces } = machine;
    const { setup } = settings;
    this.warnings = workspaces.warnings;
    this.#machine = machine;
    this.#limit = pLimit(settings.check_concurrency ?? defaultConcurrency(settings));
    this.#trees = new PreparedTrees(
      workspaces,
      setup === undefined ? undefined : (workspace) => this.#limit(runCommand, machine, workspace, setup, 'setup'),
    );
  }

  static async open(options: LocalOptions): Promise<LocalExecutor> {
    const workspaces = await Workspaces.open({ ...options, hasSetup: options.settings.setup !== undefined });
    return new LocalExecutor({ ...options, workspaces, slots: new Slots() });
  }

  async check({ tree, command }: CheckJob): Promise<CheckRun> {
    const run = await this.#trees.use(this.#snapshotOf(tree), async ({ workspace, setup }) => {
      if (setup && (command === SETUP || setup.state !== 'passed')) return setup;
      return this.#limit(() => this.#inFork(workspace, (fork) => runCommand(this.#machine, fork, command, 'check')));
    });
    if (run.state !== 'passed') this.#assertDiskSpace();
    return run;
  }

  async turn(
    { workerTree, replySchema = {}, ...request }: TurnJob,
    onThread: (thread: string) => void,
  ): Promise<TurnResult> {
    const { history, workspaces, slots, signal } = this.#machine;
    const rules = ['AGENTS.md', 'CLAUDE.md'].find((name) => history.base.entry(name));
    const instructions =
      rules && request.backend !== 'command' ? await history.blobs.text(history.base, rules) : undefined;
    const turnIn = (workspace: Workspace): Promise<TurnResult> => {
      const place = workspaces.place(workspace, 'workers');
      const whole = { ...request, replySchema: () => replySchema, instructions, place, signal, onThread };
      return slots.use((slot) => runTurn(this.#machine, { ...whole, slot }));
    };
    const result = await (workerTree ? this.#inWorkerTree(workerTree, turnIn) : this.#inFork(workspaces.root, turnIn));
    if (result.ending === 'finished' || result.ending === 'failed') this.#assertDiskSpace();
    return result;
  }

  async readBack(tree: WorkerTree): Promise<ReadBack> {
    const workspace = this.#workerTrees.get(tree.name) ?? (await this.#inWorkerTree(tree, async (opened) => opened));
    return { effect: await this.#readEffect(tree), cwd: this.#machine.workspaces.cwd(workspace) };
  }

  async salvage(tree: WorkerTree): Promise<Effect | undefined> {
    return this.#machine.workspaces.isKept(tree.name, tree.start.commit) ? this.#readEffect(tree) : undefined;
  }

  async discard(name: string): Promise<void> {
    this.#workerTrees.get(name)?.tree.discard();
    this.#workerTrees.delete(name);
  }

  close(): Promise<void> {
    return this.#trees.close();
  }

  #snapshotOf(tree: TreeData): Snapshot {
    const { base } = this.#machine.history;
    return tree.commit === base.commit ? base : base.with(tree, tree.changes);
  }

  /** What is written in a fork is seen by nobody else. */
  async #inFork<T>(parent: Workspace, work: (fork: Workspace) => Promise<T>): Promise<T> {
    this.#machine.signal.throwIfAborted();
    const fork = await this.#machine.workspaces.fork(parent);
    return work(fork).finally(() => fork.tree.discard());
  }

  #inWorkerTree<T>({ name, start, carried }: WorkerTree, work: (workspace: Workspace) => Promise<T>): Promise<T> {
    const { history, workspaces } = this.#machine;
    return this.#trees.use(this.#snapshotOf(start), async ({ workspace: prepared }) => {
      const workspace = await workspaces.forWorker(name, prepared, () =>
        history.withChanges(prepared.snapshot, carried),
      );
      this.#workerTrees.set(name, workspace);
      return work(workspace);
    });
  }

  #readEffect({ name, start, artifacts, placeholders }: WorkerTree): Promise<Effect> {
    return this.#machine.workspaces.readBack(name, { start: this.#snapshotOf(start), artifacts, placeholders });
  }

  /** A command that fails on a full disk says nothing about the work. */
  #assertDiskSpace(): void {
    if (isCacheFull(this.#machine.history.repository)) throw diskIsFull();
  }
}
