import type { ChildProcess } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { signalIfAlive } from '../process/identity.ts';
import { CANNOT_RUN, type Exit, type ProcessTree, supervise } from '../process/supervise.ts';
import { privateDirectory } from '../support/files.ts';
import type { Mount, Sandbox, SandboxCommand, SandboxOptions } from './contract.ts';
import { confinedEnvironment } from './environment.ts';
import { childPids, defaultLimits, kernelLimits, namespaceUsage, watchUsage } from './limits.ts';
import { openPortBridge } from './port-bridge.ts';
import { mountArguments, viewArguments } from './view.ts';

const PID_NAMESPACE = ['--unshare-pid', '--die-with-parent'];
export const ISOLATION = ['--ro-bind', '/', '/', '--dev', '/dev', '--unshare-ipc', ...PID_NAMESPACE];

/**
 * `--die-with-parent` misses a parent that dies while bubblewrap is still mounting. So a shell in the same process group
 * kills that group when the supervisor's end of descriptor 3 closes.
 */
const KILL_WITH_SUPERVISOR = '{ read -r _; kill -9 0; } <&3 >&- 2>&- &';

/** What the installed bubblewrap can do. */
export interface Bubblewrap {
  path: string;
  overlays: boolean;
  canLimitSize: boolean;
  nestingFailure?: string;
}

/** Reads bubblewrap's status reports. They name the namespace's first process; killing that one kills all others. */
class ProcessNamespace {
  #reports = '';

  /** Bubblewrap reports no exit when it failed before the command began. */
  get ranCommand(): boolean {
    return this.#reports.includes('"exit-code"');
  }

  get firstProcess(): number {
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
      if (!this.firstProcess) reports.once('data', kill);
      else if (child.exitCode === null) signalIfAlive(this.firstProcess, 'SIGKILL');
    };
    return {
      kill,
      // Bubblewrap exits a moment before the kernel has ended what the command left behind.
      cleanUp: async () => {
        await closed;
        while (childPids(this.firstProcess).length > 0) await sleep(1);
      },
    };
  }
}

export async function bubblewrapSandbox(bubblewrap: Bubblewrap, options: SandboxOptions): Promise<Sandbox> {
  const { path: bwrap, overlays, canLimitSize, nestingFailure } = bubblewrap;
  const { limits = defaultLimits() } = options;
  const emptyFile = join(privateDirectory(options.scratch), 'empty');
  writeFileSync(emptyFile, '');
  const bridge = options.ports.length > 0 ? await openPortBridge(options.ports) : undefined;

  function commandLine(command: SandboxCommand): string[] {
    const { argv, place, network, vendorHome } = command;
    const bridged = network === 'closed' && !command.withoutPorts ? bridge : undefined;
    // As root, a fresh /proc from bubblewrap keeps Claude Code's own sandbox from mounting another.
    const nestsAsRoot = vendorHome !== undefined && process.getuid?.() === 0;
    return [
      bwrap,
      ...ISOLATION,
      ...(nestsAsRoot ? [] : ['--proc', '/proc', '--cap-drop', 'ALL']),
      ...(network === 'closed' ? ['--unshare-net'] : []),
      ...viewArguments(command, { emptyFile, canLimitSize }),
      ...(bridged?.mounts ?? []).flatMap(mountArguments),
      '--chdir',
      place.cwd,
      '--json-status-fd',
      '3',
      '--',
      ...(nestsAsRoot ? ['unshare', '--mount-proc'] : []),
      ...(bridged?.prefix ?? []),
      ...((network === 'closed' && place.bridged?.prefix) || []),
      ...argv,
    ];
  }

  const environment: Sandbox['environment'] = (place, network) =>
    confinedEnvironment({ ...place, temp: '/tmp', online: network === 'open', extra: options.env });

  async function run(command: SandboxCommand, argv: string[]): Promise<Exit> {
    const env = { ...environment(command.place, command.network), ...command.env };
    const namespace = new ProcessNamespace();
    const tree: ProcessTree = {
      argv: ['/bin/sh', '-c', `${KILL_WITH_SUPERVISOR} ${kernelLimits(limits)}; exec "$@"`, 'sh', ...argv],
      cwd: '/',
      env,
      watch: (child) => namespace.watch(child),
      limit: (_, onExcess) => watchUsage(() => namespaceUsage(namespace.firstProcess, limits), limits, onExcess),
    };
    const exit = await supervise(tree, command);
    if (exit.cut || exit.code > 128 || namespace.ranCommand) return exit;
    // Bubblewrap fails if a socket that it was told to hide is gone by now. Try again if the arguments have changed.
    const current = commandLine(command);
    return isDeepStrictEqual(current, argv) ? { ...exit, code: CANNOT_RUN, unstarted: true } : run(command, current);
  }

  // With a process namespace, bubblewrap does not wait for the flush of the whole disk that ends an overlay.
  const withMounts = (mounts: Mount[]): string[] => [
    bwrap,
    '--dev-bind',
    '/',
    '/',
    ...PID_NAMESPACE,
    ...mounts.flatMap(mountArguments),
    '--',
  ];

  return {
    kind: 'bubblewrap',
    withMounts: overlays ? withMounts : undefined,
    nestingFailure,
    cleanupProcesses: [],
    environment,
    async run(command) {
      for (const directory of command.unshared ?? []) privateDirectory(directory);
      if (command.vendorHome && nestingFailure) return { code: CANNOT_RUN, unstarted: true, output: nestingFailure };
      return run(command, commandLine(command));
    },
    close: () => bridge?.close(),
  };
}
