import type { ChildProcess } from 'node:child_process';
import { existsSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { isWithin } from '../../support/files.ts';
import { signalIfAlive } from '../process/identity.ts';
import { type ProcessTree, supervise } from '../process/supervise.ts';
import type { Job, Mount, Sandbox, SandboxOptions } from './contract.ts';
import { confinedEnvironment } from './environment.ts';
import { openPortBridge } from './port-bridge.ts';
import { credentialPaths, hostSockets } from './secrets.ts';

/** Replaced by empty, private directories: the host's sockets live there. */
const EMPTIED = ['/tmp', '/run'];
export const ISOLATION = [
  '--ro-bind',
  '/',
  '/',
  '--dev',
  '/dev',
  '--unshare-pid',
  '--unshare-ipc',
  '--die-with-parent',
];

export function mountArguments(mount: Mount): string[] {
  if (mount.kind === 'bind') return [mount.writable ? '--bind' : '--ro-bind', mount.source, mount.target];
  const lower = mount.lower.flatMap((layer) => ['--overlay-src', layer]);
  const top = mount.upper ? ['--overlay', mount.upper.files, mount.upper.work] : ['--ro-overlay'];
  return [...lower, ...top, mount.target];
}

const isEmptied = (path: string): boolean => EMPTIED.some((directory) => isWithin(path, directory));

/** What programs need of the emptied directories: toolchains that live there, and the resolver's settings. */
function stillNeeded(): string[] {
  const programs = [...(process.env.PATH ?? '').split(delimiter), dirname(process.execPath)];
  const prefixes = programs.map((directory) => (EMPTIED.includes(dirname(directory)) ? directory : dirname(directory)));
  const resolver = existsSync('/etc/resolv.conf') ? [realpathSync.native('/etc/resolv.conf')] : [];
  return [...new Set([homedir(), ...prefixes, ...resolver])].filter(
    (path) => isEmptied(path) && !EMPTIED.includes(path),
  );
}

/** Killing the namespace's first process ends all the others, and bubblewrap exits only after the last of them. */
function watchNamespace(child: ChildProcess): ReturnType<ProcessTree['watch']> {
  const info = json(child.stdio[3] as Readable).catch(() => undefined) as Promise<{ 'child-pid': number } | undefined>;
  return {
    kill: () =>
      void info.then((known) => {
        if (known && child.exitCode === null) signalIfAlive(known['child-pid'], 'SIGKILL');
      }),
    sweep() {},
  };
}

export async function bubblewrapSandbox(bwrap: string, layers: boolean, options: SandboxOptions): Promise<Sandbox> {
  const emptyFile = join(options.scratch, 'empty');
  writeFileSync(emptyFile, '');
  const credentials = credentialPaths();
  const needed = stillNeeded();
  const bridge = options.ports.length > 0 ? await openPortBridge(options.ports) : undefined;
  const isRoot = process.getuid?.() === 0;

  function hide(paths: string[]): string[] {
    const visible = paths.filter((path) => !isEmptied(path) || needed.some((kept) => isWithin(path, kept)));
    return [...new Set(visible)]
      .filter((path) => !visible.some((other) => other !== path && isWithin(path, other)))
      .flatMap((path) => {
        const found = statSync(path, { throwIfNoEntry: false });
        if (!found) return [];
        return found.isDirectory() ? ['--tmpfs', path] : ['--ro-bind', emptyFile, path];
      });
  }

  function commandLine({ argv, place, network, vendorHome }: Job): string[] {
    const bridged = network === 'closed' ? bridge : undefined;
    // As root, a fresh /proc from bubblewrap keeps Claude Code's own sandbox from mounting another.
    const nestsAsRoot = vendorHome !== undefined && isRoot;
    return [
      bwrap,
      ...ISOLATION,
      ...(nestsAsRoot ? [] : ['--proc', '/proc', '--cap-drop', 'ALL']),
      ...(network === 'closed' ? ['--unshare-net'] : []),
      ...EMPTIED.flatMap((directory) => ['--tmpfs', directory]),
      ...needed.flatMap((path) => ['--ro-bind-try', path, path]),
      ...hide([...credentials, ...hostSockets(), ...place.hidden]),
      ...[...place.mounts, ...(bridged?.mounts ?? [])].flatMap(mountArguments),
      ...[place.cache, ...(vendorHome ?? [])].flatMap((path) => ['--bind-try', path, path]),
      ...['--chdir', place.cwd, '--info-fd', '3', '--'],
      ...(nestsAsRoot ? ['unshare', '--mount-proc'] : []),
      ...(bridged?.prefix ?? []),
      ...argv,
    ];
  }

  const environment: Sandbox['environment'] = (place, network) =>
    confinedEnvironment({ cache: place.cache, temp: '/tmp', online: network === 'open', extra: options.env });

  return {
    kind: 'bubblewrap',
    // With a process namespace, bubblewrap does not wait for the flush of the whole disk that ends an overlay.
    withMounts: layers
      ? (mounts) => [
          bwrap,
          '--dev-bind',
          '/',
          '/',
          '--unshare-pid',
          '--die-with-parent',
          ...mounts.flatMap(mountArguments),
          '--',
        ]
      : undefined,
    keepers: [],
    environment,
    run(job) {
      const env = { ...environment(job.place, job.network), ...job.env };
      return supervise({ argv: commandLine(job), cwd: '/', env, watch: watchNamespace }, job);
    },
    close: () => bridge?.close(),
  };
}
