import { statSync } from 'node:fs';
import { isWithin } from '../support/files.ts';
import { linksOnTheWay } from './allow-list.ts';
import type { Mount, SandboxCommand } from './contract.ts';
import { accountHome, agentHomes, EMPTIED, hiddenByDefault, hostSockets, realPaths } from './hidden.ts';
import { machineMemory } from './limits.ts';

const SMALL_DIRECTORY_BYTES = 16 * 2 ** 20;

interface ViewMount {
  target: string;
  /** `host` shows the host's own files at their own path, so what lies inside may have to be hidden. */
  shows: 'host' | 'nothing' | 'workspace';
  /** It is left out unless the mounts around it show this. */
  onlyOver?: ViewMount['shows'];
  args: string[];
}

export interface ViewOptions {
  /** Mounted over each file that is hidden. */
  emptyFile: string;
  /** Bubblewrap can limit the size of a directory in memory since version 0.7. */
  canLimitSize: boolean;
}

export function mountArguments(mount: Mount): string[] {
  if (mount.kind === 'bind') return [mount.writable ? '--bind' : '--ro-bind', mount.source, mount.target];
  const lower = mount.lower.flatMap((directory) => ['--overlay-src', directory]);
  const top = mount.upper ? ['--overlay', mount.upper.files, mount.upper.work] : ['--ro-overlay'];
  return [...lower, ...top, mount.target];
}

const isDirectory = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
const fromHost = (option: string, target: string): ViewMount => ({
  target,
  shows: 'host',
  args: [option, target, target],
});

/** Each emptied directory lives in memory. Together they hold less than half of it. */
function sizeOf(directory: string): number {
  if (directory === '/tmp') return machineMemory() / 3;
  if (directory === '/dev/shm') return machineMemory() / 8;
  // Java unpacks libraries into the account's home.
  return isWithin(accountHome(), directory) ? machineMemory() / 32 : SMALL_DIRECTORY_BYTES;
}

/** Bubblewrap's arguments for the files that a command sees, over a read-only root. */
export function viewArguments(command: SandboxCommand, { emptyFile, canLimitSize }: ViewOptions): string[] {
  const { place, vendorHome = [], unshared = [], readOnly } = command;
  const { readable, links, secrets } = place.userFiles;
  const emptied = (target: string): ViewMount => {
    const size = canLimitSize ? ['--size', String(Math.floor(sizeOf(target)))] : [];
    return { target, shows: 'nothing', args: [...size, '--tmpfs', target] };
  };
  const hide = (target: string): ViewMount => ({
    ...(isDirectory(target) ? emptied(target) : { target, shows: 'nothing', args: ['--ro-bind', emptyFile, target] }),
    onlyOver: 'host',
  });
  const show = (target: string): ViewMount => ({ ...fromHost('--ro-bind-try', target), onlyOver: 'nothing' });
  const link = ([target, to]: [string, string]): ViewMount => ({ ...show(target), args: ['--symlink', to, target] });

  const alwaysEmptied = [...EMPTIED, '/dev/shm'];
  const home = realPaths(vendorHome);
  const masked = [...agentHomes(), ...realPaths([...place.hidden, ...secrets]), ...hostSockets()];
  // Outer paths go first: a checkout may lie in an agent's home, and that home in /tmp. At one path, the later wins.
  const mounts = [
    ...alwaysEmptied.map(emptied),
    ...hiddenByDefault().map(hide),
    ...readable.map(show),
    ...[...links, ...vendorHome.flatMap(linksOnTheWay)].map(link),
    ...masked.filter((path) => !home.includes(path)).map(hide),
    ...place.mounts.map(
      (mount): ViewMount => ({ target: mount.target, shows: 'workspace', args: mountArguments(mount) }),
    ),
    // A single file could only be rewritten in place, by several agents at once and with no lock.
    ...home.map((path) => fromHost(isDirectory(path) ? '--bind' : '--ro-bind', path)),
    ...realPaths(unshared).map(emptied),
  ].sort((a, b) => a.target.length - b.target.length);

  const applied: ViewMount[] = [];
  for (const mount of mounts) {
    const around = applied.findLast(({ target }) => isWithin(mount.target, target))?.shows ?? 'host';
    if (around === (mount.onlyOver ?? around)) applied.push(mount);
  }
  const inWorkspace = place.mounts.map(({ target }) => target).filter((target) => isWithin(target, place.cwd));
  // /dev lives in memory too, and has no size.
  const readOnlyMounts = ['/dev', ...(readOnly ? inWorkspace : [])];
  return [...applied.flatMap(({ args }) => args), ...readOnlyMounts.flatMap((target) => ['--remount-ro', target])];
}
