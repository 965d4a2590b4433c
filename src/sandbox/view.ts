import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname } from 'node:path';
import { isWithin } from '../support/files.ts';
import type { Mount, SandboxCommand } from './contract.ts';
import { credentialPaths, hostSockets, realPaths } from './secrets.ts';

/** Replaced by empty, private directories: the host's sockets live there. */
export const EMPTIED = ['/tmp', '/run'];

interface Layer {
  target: string;
  /** `host` shows the host's own files at their own path, so what lies inside may have to be hidden. */
  shows: 'host' | 'nothing' | 'workspace';
  words: string[];
}

export function mountArguments(mount: Mount): string[] {
  if (mount.kind === 'bind') return [mount.writable ? '--bind' : '--ro-bind', mount.source, mount.target];
  const lower = mount.lower.flatMap((layer) => ['--overlay-src', layer]);
  const top = mount.upper ? ['--overlay', mount.upper.files, mount.upper.work] : ['--ro-overlay'];
  return [...lower, ...top, mount.target];
}

const withinAny = (path: string, directories: string[]): boolean => directories.some((each) => isWithin(path, each));
const isDirectory = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
const emptied = (target: string): Layer => ({ target, shows: 'nothing', words: ['--tmpfs', target] });
const lent = (option: string, target: string): Layer => ({ target, shows: 'host', words: [option, target, target] });

/** What programs need of the emptied directories: a home or toolchains that live there, and the resolver's settings. */
function stillNeeded(): string[] {
  const programs = [...(process.env.PATH ?? '').split(delimiter), dirname(process.execPath)];
  const prefixes = programs.map((directory) => (EMPTIED.includes(dirname(directory)) ? directory : dirname(directory)));
  const { SSL_CERT_FILE = '', NODE_EXTRA_CA_CERTS = '' } = process.env;
  const paths = [homedir(), ...prefixes, SSL_CERT_FILE, NODE_EXTRA_CA_CERTS, ...realPaths(['/etc/resolv.conf'])];
  const needed = [...new Set(paths)].filter((path) => withinAny(path, EMPTIED) && !EMPTIED.includes(path));
  return needed.filter((path) => !needed.some((other) => other !== path && isWithin(path, other)));
}

/** Bubblewrap's words for the files that a job sees, over a read-only root. */
export function viewArguments(
  { place, vendorHome = [], unshared = [], readOnly }: SandboxCommand,
  emptyFile: string,
): string[] {
  const secret = [...credentialPaths(), ...realPaths(place.hidden)];
  const needed = stillNeeded().filter((path) => !withinAny(path, [place.cwd, ...secret]));
  const sockets = hostSockets((path) => !withinAny(path, EMPTIED) || withinAny(path, needed));
  const home = realPaths(vendorHome);
  const covers = [...new Set([...secret, ...sockets])].map(
    (target): Layer =>
      isDirectory(target) ? emptied(target) : { target, shows: 'nothing', words: ['--ro-bind', emptyFile, target] },
  );
  // Outer paths go first: a checkout may lie in an agent's home, and that home in /tmp.
  const layers = [
    ...EMPTIED.map(emptied),
    ...needed.map((path) => lent('--ro-bind-try', path)),
    ...covers.filter(({ target }) => !home.includes(target)),
    ...place.mounts.map((mount): Layer => ({ target: mount.target, shows: 'workspace', words: mountArguments(mount) })),
    // A single file could only be rewritten in place, by several agents at once and with no lock.
    ...[place.cache, ...home].map((path) => lent(isDirectory(path) ? '--bind' : '--ro-bind', path)),
    ...realPaths(unshared).map(emptied),
  ].sort((a, b) => a.target.length - b.target.length);

  const applied: Layer[] = [];
  for (const layer of layers) {
    const below = applied.findLast(({ target }) => isWithin(layer.target, target))?.shows ?? 'host';
    if (below === 'host' || !covers.includes(layer)) applied.push(layer);
  }
  const frozen = readOnly ? place.mounts.filter(({ target }) => isWithin(target, place.cwd)) : [];
  return [...applied.flatMap(({ words }) => words), ...frozen.flatMap(({ target }) => ['--remount-ro', target])];
}
