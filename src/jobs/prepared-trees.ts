import { availableParallelism, homedir } from 'node:os';
import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Entry } from '../journal/events.ts';
import type { Settings } from '../plan/settings.ts';
import type { Slots } from '../process/slots.ts';
import type { Sandbox } from '../sandbox/contract.ts';
import { shortDigest } from '../support/digest.ts';
import { diskIsFull, Stop } from '../support/stop.ts';
import { printable } from '../support/text.ts';
import { isCacheFull } from '../workspace/cache/cache.ts';
import type { Repository } from '../workspace/git/git.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import type { Workspace, Workspaces } from '../workspace/workspaces.ts';

const IDLE_STAGES_KEPT = 2;
const TAIL_LINES = 40;
const TAIL_CHARACTERS = 3000;
const READ_ONLY_HOME =
  'Your home directory is read-only here. Start the command with `export HOME=$TMPDIR;` to give it one of its own.';
export const OUT_OF_TIME = 'It ran out of time; --check-timeout gives it more.';

export type Execution = Pick<Entry<'checked'>, 'state' | 'log_path' | 'tail'>;

/** A tree with `setup` run on it. Checks and workers get forks of it, so it stays as it is. */
export interface PreparedTree {
  workspace: Workspace;
  setup?: Execution;
}

export function requireSetup({ setup }: PreparedTree): void {
  if (setup && setup.state !== 'passed')
    throw new Stop('environment', 'The setup command fails on the base.', setup.tail);
}

export interface StagesOptions {
  repository: Repository;
  workspaces: Workspaces;
  sandbox: Sandbox;
  settings: Settings;
  slots: Slots;
  signal: AbortSignal;
  logs: string;
}

function defaultConcurrency({ allow_ports, network, sandbox }: Settings): number {
  // Without a loopback of their own, two checks could meet on a port or in a database.
  const isolated = sandbox && process.platform === 'linux' && allow_ports.length === 0 && network !== 'all';
  return isolated ? Math.min(4, Math.max(2, availableParallelism() >> 1)) : 1;
}

/** Prepares trees, shares them among those who need them, and runs the user's commands in them, confined. */
export class PreparedTrees {
  readonly #options: StagesOptions;
  readonly #limit: LimitFunction;
  readonly #stages = new Map<string, { stage: Promise<PreparedTree>; users: number }>();
  readonly #inUse = new Set<Promise<unknown>>();

  constructor(options: StagesOptions) {
    this.#options = options;
    this.#limit = pLimit(options.settings.check_concurrency ?? defaultConcurrency(options.settings));
  }

  use<T>(snapshot: Snapshot, work: (stage: PreparedTree) => Promise<T>): Promise<T> {
    const shared = this.#stages.get(snapshot.commit) ?? { stage: this.#prepare(snapshot), users: 0 };
    this.#stages.delete(snapshot.commit);
    this.#stages.set(snapshot.commit, shared);
    shared.users++;
    const using = shared.stage.then(work).finally(async () => {
      shared.users--;
      await this.#dropIdle();
      this.#inUse.delete(using);
    });
    this.#inUse.add(using);
    return using;
  }

  /** Runs a check in a fork of its own, so that what it writes is seen by no other. */
  check({ workspace }: PreparedTree, command: string): Promise<Execution> {
    return this.#limit(async () => {
      this.#options.signal.throwIfAborted();
      const fork = await this.#options.workspaces.fork(workspace);
      try {
        return await this.#execute(fork, command, 'check');
      } finally {
        fork.tree.discard();
      }
    });
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#inUse);
    for (const commit of this.#stages.keys()) await this.#drop(commit);
  }

  async #prepare(snapshot: Snapshot): Promise<PreparedTree> {
    const { workspaces, settings } = this.#options;
    const command = settings.setup;
    if (command === undefined && snapshot === workspaces.root.snapshot) return { workspace: workspaces.root };
    const workspace = await workspaces.checkOut(snapshot);
    if (command === undefined) return { workspace };
    const setup = await this.#limit(() => this.#execute(workspace, command, 'setup'));
    await workspaces.finishSetup(workspace);
    return { workspace, setup };
  }

  /** The base stays. A stage whose setup failed goes at once, so that asking again runs the setup again. */
  async #dropIdle(): Promise<void> {
    const isIdle = (commit: string): boolean => this.#stages.get(commit)?.users === 0;
    const { commit: base } = this.#options.workspaces.root.snapshot;
    const idle = [...this.#stages.keys()].filter((commit) => commit !== base && isIdle(commit)).reverse();
    for (const [age, commit] of idle.entries()) {
      const stage = await this.#stages.get(commit)?.stage.catch(() => undefined);
      const spoilt = stage?.setup !== undefined && stage.setup.state !== 'passed';
      if (isIdle(commit) && (spoilt || age >= IDLE_STAGES_KEPT)) await this.#drop(commit);
    }
  }

  async #drop(commit: string): Promise<void> {
    const dropped = this.#stages.get(commit);
    this.#stages.delete(commit);
    const workspace = (await dropped?.stage.catch(() => undefined))?.workspace;
    if (workspace !== this.#options.workspaces.root) workspace?.tree.discard();
  }

  async #execute(workspace: Workspace, command: string, kind: 'setup' | 'check'): Promise<Execution> {
    const { repository, workspaces, sandbox, settings, slots, signal, logs } = this.#options;
    const logPath = join(
      logs,
      `${kind}-${workspace.snapshot.tree.slice(0, 8)}-${shortDigest(command).slice(0, 8)}.log`,
    );
    const { code, cut, output } = await slots.use((slot) =>
      sandbox.run({
        argv: ['/bin/sh', '-c', workspaces.relocate(workspace, command)],
        place: workspaces.place(workspace, 'witness'),
        env: { FAK_SLOT: String(slot) },
        network: settings.network === 'all' || settings.network === kind ? 'open' : 'closed',
        timeoutMs: settings.check_timeout_ms,
        logPath,
        signal,
      }),
    );
    signal.throwIfAborted();
    if (code === 0 && !cut) return { state: 'passed', log_path: logPath, tail: '' };
    if (isCacheFull(repository)) throw diskIsFull();
    const neverRan = code === 126 || code === 127;
    const end = printable(output).trimEnd().split('\n').slice(-TAIL_LINES).join('\n').slice(-TAIL_CHARACTERS);
    const wroteAtHome = output
      .split('\n')
      .some((line) => /read-only file system/i.test(line) && line.includes(homedir()));
    return {
      state: cut || neverRan ? 'error' : 'failed',
      log_path: logPath,
      tail: [end, cut ? OUT_OF_TIME : wroteAtHome && READ_ONLY_HOME].filter(Boolean).join('\n'),
    };
  }
}
