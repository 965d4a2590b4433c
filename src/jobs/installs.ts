import type { Place } from '../sandbox/contract.ts';
import { printable } from '../support/text.ts';
import type { Change } from '../workspace/git/change.ts';
import { GITLINK } from '../workspace/git/snapshot.ts';
import type { Effect } from '../workspace/readback.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Answer, CheckRun, LockFiles } from './job.ts';
import { readLockFiles } from './lock-files.ts';
import type { Machine } from './machine.ts';
import type { RegistryAccess } from './registry/access.ts';
import { PROXY_PATH, withRealAddresses } from './registry/addresses.ts';
import { confinedCommand, runSetup } from './run-command.ts';

const MOST_ANSWER_CHARACTERS = 128 * 2 ** 20;

/** All that this machine does with package managers. */
export class Installs {
  readonly #machine: Machine;
  #access?: Promise<RegistryAccess>;

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  async runSetup(workspace: Workspace, command: string): Promise<CheckRun> {
    const access = await this.#registries();
    return runSetup(this.#machine, workspace, command, (place) => access?.forSetup(place) ?? place);
  }

  /** The lock files that a command leaves in a fresh copy of a tree. It has the network if a setup has. */
  async lockFilesAfter(workspace: Workspace, command: string): Promise<LockFiles | undefined> {
    try {
      const { state } = await this.runSetup(workspace, command);
      return state === 'passed' ? readLockFiles(workspace) : undefined;
    } finally {
      workspace.tree.discard();
    }
  }

  /** Runs a question offline on a fork of a prepared tree. */
  async ask(prepared: Workspace, command: string): Promise<Answer> {
    const { workspaces, sandbox, signal } = this.#machine;
    const fork = await workspaces.fork(prepared);
    let stdout = '';
    try {
      const { code, output } = await sandbox.run({
        ...(await confinedCommand(this.#machine, fork, 'check', command, 'untrusted')),
        argv: ['/bin/sh', '-c', command],
        network: 'closed',
        withoutPorts: true,
        onStdout(lines) {
          if (stdout.length < MOST_ANSWER_CHARACTERS) stdout += lines;
        },
      });
      signal.throwIfAborted();
      return { code, stdout, output: printable(output) };
    } finally {
      fork.tree.discard();
    }
  }

  /** A worker's place, from which its package managers reach the user's registries if the user allows that. */
  async forWorker(place: Place): Promise<Place> {
    return (await this.#registries())?.forWorker(place) ?? place;
  }

  /** A worker's files name the registries by their own addresses, and not by the proxy's. */
  async withRealAddresses(effect: Effect): Promise<Effect> {
    const { settings, history } = this.#machine;
    if (!effect.fits || settings.network === 'none') return effect;
    const mend = async (change: Change): Promise<Change> => {
      const { after } = change;
      const content = after && !after.startsWith(GITLINK) ? await history.blobs.read(after) : undefined;
      if (!after || !content?.includes(PROXY_PATH)) return change;
      const id = await history.blobs.store(Buffer.from(withRealAddresses(content.toString('latin1')), 'latin1'));
      return { ...change, after: `${after.slice(0, 7)}${id}` };
    };
    const changes = await Promise.all(effect.changes.map(mend));
    return { ...effect, changes: changes.filter(({ before, after }) => before !== after) };
  }

  async close(): Promise<void> {
    await (await this.#access)?.close();
  }

  #registries(): Promise<RegistryAccess> | undefined {
    const { settings, sandbox } = this.#machine;
    if (settings.network !== 'setup' || sandbox.kind === 'none') return undefined;
    this.#access ??= import('./registry/access.ts').then(({ RegistryAccess }) => RegistryAccess.open(this.#machine));
    return this.#access;
  }
}
