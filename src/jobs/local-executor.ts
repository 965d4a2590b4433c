import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { LimitFunction } from 'p-limit';
import type { TurnResult } from '../agents/contract.ts';
import { withInputs } from '../agents/inputs.ts';
import { Mailbox } from '../agents/mailbox.ts';
import { runTurn } from '../agents/turn.ts';
import { Slots } from '../process/slots.ts';
import { digest } from '../support/digest.ts';
import { diskIsFull } from '../support/stop.ts';
import { retryIfSuspended } from '../support/suspension.ts';
import type { Warning } from '../support/warning.ts';
import { canBeTried, type Withheld } from '../support/withheld.ts';
import type { WorkspacesOptions } from '../workspace/base-checkout.ts';
import { isCacheFull } from '../workspace/cache/cache.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import type { Effect } from '../workspace/readback.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Workspaces } from '../workspace/workspaces.ts';
import { Installs } from './installs.ts';
import {
  type Answer,
  agentName,
  type CheckJob,
  type CheckOptions,
  type CheckRun,
  type CheckRuns,
  type Executor,
  type LockFiles,
  type ReadBack,
  SETUP,
  type TreeData,
  type TurnJob,
  type TurnMessage,
  type WithheldQuery,
  type WorkerTree,
} from './job.ts';
import { checkLimit, type SharedLimits } from './limits.ts';
import type { Machine } from './machine.ts';
import { placeOf } from './place.ts';
import { PreparedTrees } from './prepared-trees.ts';
import { CheckRunner } from './run-check.ts';
import { inputsFor, mountPointsOf } from './run-inputs.ts';
import { readSurroundings, shownFilesVersion } from './surroundings.ts';
import { findWithheld } from './withheld.ts';

export type LocalOptions = Omit<Machine, 'workspaces' | 'slots'> &
  Omit<WorkspacesOptions, 'hasSetup'> & { limits?: SharedLimits };

/** Does jobs in this process's sandbox. */
export class LocalExecutor implements Executor {
  readonly warnings: Warning[];
  readonly #machine: Machine;
  readonly #limit: LimitFunction;
  readonly #installs: Installs;
  readonly #trees: PreparedTrees;
  readonly #workerTrees = new Map<string, Workspace>();
  readonly #mailboxes = new Map<string, Mailbox>();
  #firstSurroundings?: Promise<string>;
  #shownFiles?: Promise<string>;
  #lastSnapshot?: Snapshot;

  private constructor(machine: Machine, limit: LimitFunction) {
    const { settings, workspaces } = machine;
    const { setup } = settings;
    this.warnings = workspaces.warnings;
    this.#machine = machine;
    this.#limit = limit;
    this.#installs = new Installs(machine);
    this.#trees = new PreparedTrees(
      workspaces,
      setup === undefined
        ? undefined
        : { command: setup, run: (workspace) => this.#limit(() => this.#installs.runSetup(workspace, setup)) },
    );
  }

  static async open(options: LocalOptions): Promise<LocalExecutor> {
    const { setup, allow_read } = options.settings;
    const workspaces = await Workspaces.open({ ...options, hasSetup: setup !== undefined, allowRead: allow_read });
    const { checks = checkLimit(options.settings), slots = new Slots() } = options.limits ?? {};
    return new LocalExecutor({ ...options, workspaces, slots }, checks);
  }

  async check({ tree, command, options = {}, again }: CheckJob, dropped?: AbortSignal): Promise<CheckRuns> {
    const machine = dropped ? { ...this.#machine, signal: this.#until(dropped) } : this.#machine;
    const runs = await this.#trees.use(this.#snapshotOf(tree), async ({ workspace, setup }): Promise<CheckRuns> => {
      if (setup && (command === SETUP || setup.state !== 'passed')) return [setup];
      const run = (chosen: CheckOptions): Promise<CheckRun> =>
        retryIfSuspended(
          () => new CheckRunner(machine, workspace, command, chosen).run(),
          ({ state }) => state !== 'passed',
        );
      return this.#limit(async () => {
        const first = await run(options);
        const runsAgain = again === 'always' || (again === 'if_failed' && first.state === 'failed');
        return runsAgain ? [first, await run({ ...options, keepGoing: true })] : [first];
      });
    });
    if (runs.some(({ state }) => state !== 'passed')) this.#assertDiskSpace();
    return runs;
  }

  /** Some dependencies were copied when this executor opened and others are read in place, so both times count. */
  async surroundings(): Promise<string> {
    const now = readSurroundings(this.#machine);
    const isFirst = this.#firstSurroundings === undefined;
    this.#firstSurroundings ??= now;
    // Only once, since it may be a directory that a service writes in all the time.
    this.#shownFiles ??= shownFilesVersion(this.#machine);
    const intact = isFirst ? undefined : this.#machine.workspaces.assertIntact();
    return digest((await Promise.all([this.#firstSurroundings, now, this.#shownFiles, intact])).join());
  }

  async withheld(query: WithheldQuery): Promise<Withheld[]> {
    const withheld = await findWithheld(this.#machine, query);
    // What can be tried would be given to the base, and code that an agent wrote is never given a secret.
    return this.#machine.workspaces.isUsersBase ? withheld : withheld.filter((each) => !canBeTried(each));
  }

  ask({ tree, command }: { tree: TreeData; command: string }): Promise<Answer> {
    return this.#trees.use(this.#snapshotOf(tree), ({ workspace }) => this.#installs.ask(workspace, command));
  }

  async lockFiles({ tree, command }: { tree: TreeData; command?: string }): Promise<LockFiles | undefined> {
    const snapshot = this.#snapshotOf(tree);
    if (command) return this.#installs.lockFilesAfter(await this.#machine.workspaces.checkOut(snapshot), command);
    return this.#trees.use(snapshot, async ({ setup, lockFiles }) => (setup ? lockFiles : {}));
  }

  async turn(job: TurnJob, onThread: (thread: string) => void, dropped?: AbortSignal): Promise<TurnResult> {
    const mailbox = new Mailbox();
    this.#mailboxes.set(agentName(job.caller), mailbox);
    try {
      return await this.#turn({ ...job, mailbox }, onThread, this.#until(dropped));
    } finally {
      this.#mailboxes.delete(agentName(job.caller));
      mailbox.close();
    }
  }

  async tell({ caller, text }: TurnMessage): Promise<boolean> {
    return this.#mailboxes.get(agentName(caller))?.send(text) ?? false;
  }

  async #turn(
    { workerTree, shownTree, replySchema = {}, ...request }: TurnJob & { mailbox: Mailbox },
    onThread: (thread: string) => void,
    signal: AbortSignal,
  ): Promise<TurnResult> {
    const { history, sandbox, slots } = this.#machine;
    const inputs = await inputsFor(request.backend, history, this.#machine.inputs);
    const turnIn = async (workspace: Workspace): Promise<TurnResult> => {
      const closed = await placeOf(this.#machine, workspace, 'agent');
      const place = workerTree ? await this.#installs.forWorker(closed) : closed;
      const bare = { ...request, replySchema: () => replySchema, place, signal, onThread };
      const whole = withInputs(bare, inputs, sandbox.kind === 'bubblewrap');
      return slots.use((slot) =>
        retryIfSuspended(
          () => runTurn(this.#machine, { ...whole, slot }),
          ({ ending }) => ending === 'failed',
        ),
      );
    };
    const result = await (workerTree ? this.#inWorkerTree(workerTree, turnIn) : this.#inCopyOfBase(shownTree, turnIn));
    if (result.ending === 'finished' || result.ending === 'failed') this.#assertDiskSpace();
    if (workerTree) this.#machine.workspaces.assertWorkerIntact(workerTree.name);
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

  async close(): Promise<void> {
    await this.#trees.close();
    await this.#installs.close();
  }

  #until(dropped: AbortSignal | undefined): AbortSignal {
    const { signal } = this.#machine;
    return dropped ? AbortSignal.any([signal, dropped]) : signal;
  }

  #snapshotOf(tree: TreeData): Snapshot {
    const { base } = this.#machine.history;
    if (tree.commit === base.commit) return base;
    // Many checks in a row are on one tree.
    if (this.#lastSnapshot?.commit !== tree.commit) this.#lastSnapshot = base.with(tree, tree.changes);
    return this.#lastSnapshot;
  }

  /** Only the base's setup has run there: that of a shown tree could leave a trap for the agent in `.git`. */
  #inCopyOfBase<T>(shown: TreeData | undefined, work: (fork: Workspace) => Promise<T>): Promise<T> {
    const { history, workspaces } = this.#machine;
    const inForkOf = async (parent: Workspace): Promise<T> => {
      const fork = await workspaces.forkWith(parent, shown ? this.#snapshotOf(shown) : parent.snapshot);
      return work(fork).finally(() => fork.tree.discard());
    };
    return shown ? this.#trees.use(history.base, ({ workspace }) => inForkOf(workspace)) : inForkOf(workspaces.root);
  }

  /** The base's checks are asked for first, but wait for the surroundings. A worker that overtook them would start cold. */
  async #letChecksBegin(): Promise<void> {
    await yieldToOthers();
    await Promise.allSettled([this.#firstSurroundings, this.#shownFiles]);
    await yieldToOthers();
  }

  #inWorkerTree<T>({ name, start, carried }: WorkerTree, work: (workspace: Workspace) => Promise<T>): Promise<T> {
    const { history, workspaces } = this.#machine;
    return this.#trees.use(this.#snapshotOf(start), async ({ workspace: prepared }) => {
      if (workspaces.firstBuild) await this.#letChecksBegin();
      const workspace = await workspaces.forWorker(name, prepared, () =>
        history.withChanges(prepared.snapshot, carried),
      );
      this.#workerTrees.set(name, workspace);
      return work(workspace);
    });
  }

  async #readEffect({ name, start, artifacts, placeholders: ofAgent }: WorkerTree): Promise<Effect> {
    const placeholders = [...ofAgent, ...mountPointsOf(this.#machine.history, this.#machine.inputs)];
    const request = { start: this.#snapshotOf(start), artifacts, placeholders };
    return this.#installs.withRealAddresses(await this.#machine.workspaces.readBack(name, request));
  }

  /** A command that fails on a full disk says nothing about the work. */
  #assertDiskSpace(): void {
    if (isCacheFull(this.#machine.history.repository)) throw diskIsFull();
  }
}
