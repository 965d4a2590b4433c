import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(directory.endsWith('/') ? directory : `${directory}/`);
}

export function privateDirectory(...segments: string[]): string {
  const path = join(...segments);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

export function userCacheDirectory(): string {
  const chosen = process.env.XDG_CACHE_HOME ?? '';
  return join(isAbsolute(chosen) ? chosen : join(homedir(), '.cache'), 'fak');
}

// Overlays and Go's module cache leave directories that their owner may not enter or change. No link is followed.
const REMOVE = 'rm -rf -- "$@" || { find "$@" -type d ! -perm -700 -exec chmod u+rwx {} \\; ; rm -rf -- "$@"; }';

/** Deletes trees in a process of its own. With `background`, nobody waits for it, not even at exit. */
export async function removeTrees(paths: readonly string[], { background = false } = {}): Promise<void> {
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH}` };
  const child = spawn('/bin/sh', ['-c', REMOVE, 'sh', ...paths], { stdio: 'ignore', detached: background, env });
  if (background) child.on('error', () => {}).unref();
  else await once(child, 'exit');
}
