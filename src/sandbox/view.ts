import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname } from 'node:path';
import { isWithin } from '../support/files.ts';
import type { Mount, SandboxCommand } from './contract.ts';
import { credentialPaths, hostSockets, realPaths } from './secrets.ts';

/** Replaced by empty, private directories: the host's sockets live there. */
export const EMPTIED = ['/tmp', '/run'];

interface ViewMount {
  target: string;
  /** `host` shows the host's own files at their own path, so what lies inside may have to be hidden. */
  shows: 'host' | 'nothing' | 'workspace';
  args: string[];
}

export function mountArguments(mount: Mount): string[] {
  if (mount.kind === 'bind') return [mount.writable ? '--bind' : '--ro-bind', mount.source, mount.target];
  const lower = mount.lower.flatMap((directory) => ['--overlay-src', directory]);
  const top = mount.upper ? ['--overlay', mount.upper.files, mount.upper.work] : ['--ro-overlay'];
  return [...lower, ...top, mount.target];
}

const withinAny = (path: string, directories: string[]): boolean => directories.some((each) => isWithin(path, each));
const isDirectory = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
const emptied = (target: string): ViewMount => ({ target, shows: 'nothing', args: ['--tmpfs', target] });
const fromHost = (option: string, target: string): ViewMount => ({
  target,
  shows: 'host',
  args: [option, target, target],
});

/** What programs need of the emptied directories: a home or toolchains that live there, and the resolver's settings. */
function neededInEmptied(): string[] {
  const programs = [...(process.env.PATH ?? '').split(delimiter), dirname(process.execPath)];
  const prefixes = programs.map((directory) => (EMPTIED.includes(dirname(directory)) ? directory : dirname(directory)));
  const { SSL_CERT_FILE = '', NODE_EXTRA_CA_CERTS = '' } = process.env;
  const paths = [homedir(), ...prefixes, SSL_CERT_FILE, NODE_EXTRA_CA_CERTS, ...realPaths(['/etc/resolv.conf'])];
  const needed = [...new Set(paths)].filter((path) => withinAny(path, EMPTIED) && !EMPTIED.includes(path));
  return needed.filter((path) => !needed.some((other) => other !== path && isWithin(path, other)));
}

/** Bubblewrap's arguments for the files that a command sees, over a read-only root. */
export function viewArguments(
  { place, vendorHome = [], unshared = [], readOnly }: SandboxCommand,
  emptyFile: string,
): string[] {
  const secret = [...credentialPaths(), ...realPaths(place.hidden)];
  const needed = neededInEmptied().filter((path) => !withinAny(path, [place.cwd, ...secret]));
  const sockets = hostSockets((path) => !withinAny(path, EMPTIED) || withinAny(path, needed));
  const home = realPaths(vendorHome);
  const masks = [...new Set([...secret, ...sockets])].map(
    (target): ViewMount =>
      isDirectory(target) ? emptied(target) : { target, shows: 'nothing', args: ['--ro-bind', emptyFile, target] },
  );
  // Outer paths go first: a checkout may lie in an agent's home, and that home in /tmp.
  const mounts = [
    ...EMPTIED.map(emptied),
    ...needed.map((path) => fromHost('--ro-bind-try', path)),
    ...masks.filter(({ target }) => !home.includes(target)),
    ...place.mounts.map(
      (mount): ViewMount => ({ target: mount.target, shows: 'workspace', args: mountArguments(mount) }),
    ),
    // A single file could only be rewritten in place, by several agents at once and with no lock.
    ...[place.cache, ...home].map((path) => fromHost(isDirectory(path) ? '--bind' : '--ro-bind', path)),
    ...realPaths(unshared).map(emptied),
  ].sort((a, b) => a.target.length - b.target.length);

  const applied: ViewMount[] = [];
  for (const mount of mounts) {
    const below = applied.findLast(({ target }) => isWithin(mount.target, target))?.shows ?? 'host';
    if (below === 'host' || !masks.includes(mount)) applied.push(mount);
  }
  const readOnlyMounts = readOnly ? place.mounts.filter(({ target }) => isWithin(target, place.cwd)) : [];
  return [...applied.flatMap(({ args }) => args), ...readOnlyMounts.flatMap(({ target }) => ['--remount-ro', target])];
}
