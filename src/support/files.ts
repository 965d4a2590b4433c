import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type Dirent, lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { FakError, unlessMissing } from './errors.ts';
import { systemToolsFirst } from './exec.ts';

export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(directory.endsWith('/') ? directory : `${directory}/`);
}

export function privateDirectory(...segments: string[]): string {
  const path = join(...segments);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** This user's directory in one that all users share, such as `/tmp`. Another user may have made it first. */
export function exclusiveDirectory(shared: string, name: string, remedy: string): string {
  const directory = privateDirectory(shared, `${name}-${process.getuid?.()}`);
  const stats = lstatSync(directory);
  if (stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0) return directory;
  throw new FakError(`${directory} is not yours alone. ${remedy}`);
}

export function readIfThere(path: string): string | undefined {
  return unlessMissing(() => readFileSync(path, 'utf8'));
}

/** For a file that may also be closed to us, or vanish as it is read. It then counts as empty. */
export function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** Writes a private file in one step, so that neither a reader nor a power cut finds half of it. */
export function replaceFile(path: string, text: string): void {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  renameSync(draft, path);
}

/** The names in a directory, or none if it is not there. */
export function listIfThere(directory: string): string[] {
  return unlessMissing(() => readdirSync(directory)) ?? [];
}

/** The entries of a directory, or none if it cannot be read. */
export function entriesIn(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** The paths of those entries whose names match. */
export const pathsMatching = (directory: string, pattern: RegExp): string[] =>
  entriesIn(directory).flatMap(({ name }) => (pattern.test(name) ? join(directory, name) : []));

const XDG_DEFAULTS = { CACHE: '.cache', CONFIG: '.config', STATE: '.local/state' };

/** Where fak keeps the user's files of one kind. The XDG rules say to ignore a variable that holds a relative path. */
export function userDirectory(kind: keyof typeof XDG_DEFAULTS): string {
  const chosen = process.env[`XDG_${kind}_HOME`] ?? '';
  return join(isAbsolute(chosen) ? chosen : join(homedir(), XDG_DEFAULTS[kind]), 'fak');
}

// Overlays and Go's module cache leave directories that their owner may not enter or change. No link is followed.
const REMOVE = 'rm -rf -- "$@" || { find "$@" -type d ! -perm -700 -exec chmod u+rwx {} \\; ; rm -rf -- "$@"; }';

/** Deletes trees in a process of its own. With `background`, nobody waits for it, not even at exit. */
export async function removeTrees(paths: readonly string[], { background = false } = {}): Promise<void> {
  const env = systemToolsFirst();
  const child = spawn('/bin/sh', ['-c', REMOVE, 'sh', ...paths], { stdio: 'ignore', detached: background, env });
  if (background) child.on('error', () => {}).unref();
  else await once(child, 'exit');
}
