import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { claudeHome, codexHome } from '../support/agent-logins.ts';
import { lazy } from '../support/collections.ts';
import { isWithin, listIfThere } from '../support/files.ts';

/** The directories of a home that a variable can move elsewhere. */
export const MOVABLE_DIRECTORIES = {
  XDG_CONFIG_HOME: '.config',
  XDG_DATA_HOME: '.local/share',
  XDG_STATE_HOME: '.local/state',
  XDG_CACHE_HOME: '.cache',
  CARGO_HOME: '.cargo',
  GRADLE_USER_HOME: '.gradle',
};
const HOME_PARENTS = ['/home', '/Users', '/mnt/c/Users'];
/** Variables that may name a file with credentials outside the home. */
const CREDENTIAL_VARIABLES = `KUBECONFIG GOOGLE_APPLICATION_CREDENTIALS AWS_SHARED_CREDENTIALS_FILE GNUPGHOME NETRC
  DOCKER_CONFIG GH_CONFIG_DIR GIT_CONFIG_GLOBAL NPM_CONFIG_USERCONFIG npm_config_userconfig`.split(/\s+/);

/** Replaced by empty, private directories: the host's sockets live there. */
export const EMPTIED = ['/tmp', '/run'];

export const withinAny = (path: string, directories: readonly string[]): boolean =>
  directories.some((directory) => isWithin(path, directory));

/** Drops each path that lies inside another. */
export function outermost(paths: readonly string[]): string[] {
  const kept: string[] = [];
  for (const path of paths.toSorted((a, b) => a.length - b.length)) if (!withinAny(path, kept)) kept.push(path);
  return kept;
}

/** The paths that exist, with links resolved. One may vanish at any moment, or lie where we may not look. */
export function realPaths(paths: readonly string[]): string[] {
  const real = paths.flatMap((path) => {
    try {
      return existsSync(path) ? realpathSync.native(path) : [];
    } catch {
      return [];
    }
  });
  return [...new Set(real)];
}

const inVariables = (names: string[]): string[] => names.flatMap((name) => process.env[name] ?? []).filter(isAbsolute);

/** Where the user really has a path such as `.config/git`, which is given from the home directory. */
export function userPath(path: string): string {
  for (const [name, usual] of Object.entries(MOVABLE_DIRECTORIES)) {
    const [moved] = inVariables([name]);
    if (moved && isWithin(path, usual)) return join(moved, path.slice(usual.length));
  }
  return join(homedir(), path);
}

/** The home directory of the account, which Java and ssh use whatever `$HOME` says. */
export const accountHome = lazy((): string => {
  try {
    return userInfo().homedir;
  } catch {
    // In a container, the user may have no account.
    return homedir();
  }
});

/** Directories that hold a mix of the user's files, so that none is ever shown whole by default. */
export function personalDirectories(): string[] {
  const homes = [homedir(), accountHome(), '/root'];
  const parents = [...HOME_PARENTS, ...homes.map(dirname).filter((parent) => basename(parent) === 'home')];
  const usual = ['.local', ...Object.values(MOVABLE_DIRECTORIES)];
  const inHomes = homes.flatMap((home) => usual.map((name) => join(home, name)));
  const inRoot = homedir() === '/' ? listIfThere('/').filter((name) => name.startsWith('.')) : [];
  const moved = inVariables(Object.keys(MOVABLE_DIRECTORIES));
  const found = realPaths([...homes, ...parents, ...inHomes, ...inRoot.map((name) => `/${name}`), ...moved]);
  // The home of a service account may be /, /bin or /dev/null.
  const system = realPaths(['/bin/sh', '/usr/sbin', '/dev/null']);
  return found.filter((directory) => !system.some((path) => isWithin(path, directory)));
}

export const isSomeonesHome = (directory: string): boolean => HOME_PARENTS.includes(dirname(directory));

/** The agents' logins and threads. They stay hidden even where the user allows a directory around them. */
export const agentHomes = (): string[] => realPaths([codexHome(), claudeHome(), join(homedir(), '.claude.json')]);

/** What no command sees, except for the paths in it that its place lists as readable. */
export function hiddenByDefault(): string[] {
  const credentials = realPaths(inVariables(CREDENTIAL_VARIABLES)).filter((path) => !isWithin(path, '/dev'));
  return outermost([...personalDirectories(), ...credentials]);
}

/**
 * A read-only mount does not keep a process from connecting to a socket, so each visible one has to be hidden. This
 * misses one that is bound after the command starts, or from another network namespace.
 */
export function hostSockets(): string[] {
  const bound = [...readFileSync('/proc/net/unix', 'utf8').matchAll(/^(?:\S+ +){7}(\/.*)$/gm)];
  const paths = [...new Set(bound.map(([, path = '']) => path))];
  return realPaths(paths).filter((path) => statSync(path, { throwIfNoEntry: false })?.isSocket());
}
