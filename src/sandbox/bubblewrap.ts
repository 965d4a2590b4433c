import type { ChildProcess } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { signalIfAlive } from '../process/identity.ts';
import { CANNOT_RUN, type Exit, type ProcessTree, supervise } from '../process/supervise.ts';
import { privateDirectory } from '../support/files.ts';
import type { Mount, Sandbox, SandboxCommand, SandboxOptions } from './contract.ts';
import { explainNoSandbox } from './diagnosis.ts';
import { confinedEnvironment } from './environment.ts';
import { openPortBridge } from './port-bridge.ts';
import { mountArguments, viewArguments } from './view.ts';

const INNER_BWRAP = '/run/bwrap';
const OWN_PROCESSES = ['--unshare-pid', '--die-with-parent'];
export const ISOLATION = ['--ro-bind', '/', '/', '--dev', '/dev', '--unshare-ipc', ...OWN_PROCESSES];

/**
 * `--die-with-parent` misses a parent that dies while bubblewrap is still mounting. So a shell in the same process group
 * kills that group when the supervisor's end of descriptor 3 closes.
 */
const LIFELINE = ['/bin/sh', '-c', '{ read -r _; kill -9 0; } <&3 >&- 2>&- & exec "$@"', 'sh'];

function hasChildren(pid: number): boolean {
  try {
    return readFileSync(`/proc/${pid}/task/${pid}/children`).length > 0;
  } catch {
    return false;
  }
}

/** Follows bubblewrap's reports: the namespace's first process, whose end ends all others, and the command's exit. */
class Namespace {
  #reports = '';

  /** Bubblewrap reports no exit when it failed before the command began. */
  get ranCommand(): boolean {
    return this.#reports.includes('"exit-code"');
  }

  get #firstProcess(): number {
    return Number(/"child-pid": (\d+)\D/.exec(this.#reports)?.[1]);
  }

  watch(child: ChildProcess): ReturnType<ProcessTree['watch']> {
    const reports = child.stdio[3] as Duplex;
    child.on('exit', () => reports.on('error', () => {}).end());
    const closed = new Promise((resolve) => reports.on('close', resolve));
    reports.on('data', (chunk: Buffer) => {
      this.#reports += chunk.toString();
    });
    const kill = (): void => {
      if (!this.#firstProcess) reports.once('data', kill);
      else if (child.exitCode === null) signalIfAlive(this.#firstProcess, 'SIGKILL');
    };
    return {
      kill,
      // Bubblewrap exits a moment before the kernel has ended what the command left behind.
      sweep: async () => {
        await closed;
        while (hasChildren(this.#firstProcess)) await sleep(1);
      },
    };
  }
}

export async function bubblewrapSandbox(bwrap: string, layers: boolean, options: SandboxOptions): Promise<Sandbox> {
  const emptyFile = join(privateDirectory(options.scratch), 'empty');
  writeFileSync(emptyFile, '');
  const bridge = options.ports.length > 0 ? await openPortBridge(options.ports) : undefined;

  function commandLine(job: SandboxCommand): string[] {
    const { argv, place, network, vendorHome } = job;
    const bridged = network === 'closed' ? bridge : undefined;
    // As root, a fresh /proc from bubblewrap keeps Claude Code's own sandbox from mounting another.
    const nestsAsRoot = vendorHome !== undefined && process.getuid?.() === 0;
    return [
      bwrap,
      ...ISOLATION,
      ...(nestsAsRoot ? [] : ['--proc', '/proc', '--cap-drop', 'ALL']),
      ...(network === 'closed' ? ['--unshare-net'] : []),
      ...viewArguments(job, emptyFile),
      ...(bridged?.mounts ?? []).flatMap(mountArguments),
      '--chdir',
      place.cwd,
      '--json-status-fd',
      '3',
      '--',
      ...(nestsAsRoot ? ['unshare', '--mount-proc'] : []),
      ...(bridged?.prefix ?? []),
      ...argv,
    ];
  }

  const environment: Sandbox['environment'] = (place, network) =>
    confinedEnvironment({ ...place, temp: '/tmp', online: network === 'open', extra: options.env });

  async function run(job: SandboxCommand, argv: string[]): Promise<Exit> {
    const env = { ...environment(job.place, job.network), ...job.env };
    const namespace = new Namespace();
    const exit = await supervise(
      { argv: [...LIFELINE, ...argv], cwd: '/', env, watch: (child) => namespace.watch(child) },
      job,
    );
    if (exit.cut || exit.code > 128 || namespace.ranCommand) return exit;
    // A socket that was to be covered may have gone in the meantime.
    const afresh = commandLine(job);
    return isDeepStrictEqual(afresh, argv) ? { ...exit, code: CANNOT_RUN, unstarted: true } : run(job, afresh);
  }

  /** Where a second sandbox cannot start inside this one, an agent would spend a whole turn on commands that all fail. */
  async function nestingFault({ place, logPath }: SandboxCommand): Promise<Exit | undefined> {
    const mounts: Mount[] = [{ kind: 'bind', source: bwrap, target: INNER_BWRAP, writable: false }];
    const argv = [INNER_BWRAP, '--unshare-user', '--unshare-net', '--ro-bind', '/', '/', '/bin/sh', '-c', ':'];
    const probe: SandboxCommand = {
      argv,
      place: { ...place, cwd: '/dev', mounts },
      network: 'open',
      vendorHome: [],
      logPath,
    };
    const { code, output } = await run(probe, commandLine(probe));
    return code === 0 ? undefined : { code: CANNOT_RUN, unstarted: true, output: explainNoSandbox(output) };
  }
  let nesting: Promise<Exit | undefined> | undefined;

  // With a process namespace, bubblewrap does not wait for the flush of the whole disk that ends an overlay.
  const withMounts = (mounts: Mount[]): string[] => [
    bwrap,
    '--dev-bind',
    '/',
    '/',
    ...OWN_PROCESSES,
    ...mounts.flatMap(mountArguments),
    '--',
  ];

  return {
    kind: 'bubblewrap',
    withMounts: layers ? withMounts : undefined,
    cleanupProcesses: [],
    environment,
    async run(job) {
      for (const directory of [job.place.cache, ...(job.unshared ?? [])]) privateDirectory(directory);
      const fault = job.vendorHome && (await (nesting ??= nestingFault(job)));
      return fault || run(job, commandLine(job));
    },
    close: () => bridge?.close(),
  };
}
