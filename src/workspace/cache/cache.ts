import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import {
  existsSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  renameSync,
  statfsSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { shortDigest } from '../../support/digest.ts';
import { unlessMissing } from '../../support/errors.ts';
import {
  exclusiveDirectory,
  isWithin,
  listIfThere,
  privateDirectory,
  removeTrees,
  userDirectory,
} from '../../support/files.ts';
import { ownCommand } from '../../support/installation.ts';
import type { Repository } from '../git/git.ts';
import { stateDirectory } from '../git/repository.ts';

export const DAY_MS = 24 * 3600 * 1000;
/** A trim locks a cache only for a few renames, so a lock of this age was left by a trim that was killed. */
const STALE_LOCK_MS = 10_000;
const NEARLY_FULL_BYTES = 2 ** 20;

/** Holds every repository's workspaces. It is never inside the repository, even where that is the home directory. */
export function cacheRoot({ root }: Repository): string {
  const usual = userDirectory('CACHE');
  // The way there may lead through a link, as from `/home` to `/var/home`, and may not be made yet.
  let existing = usual;
  while (!existsSync(existing)) existing = dirname(existing);
  if (!isWithin(realpathSync.native(existing), root)) return usual;
  return exclusiveDirectory(tmpdir(), 'fak', 'Set XDG_CACHE_HOME to a directory outside the repository.');
}

const inodeOf = (directory: string): bigint => statSync(privateDirectory(directory), { bigint: true }).ino;

/** How the names of a repository's caches start. It stays the same when the repository is renamed, and a copy has another. */
export const cachePrefix = ({ commonDir }: Repository): string =>
  shortDigest(String(inodeOf(stateDirectory(commonDir)))).slice(0, 8);

const knownCaches = new WeakMap<Repository, string>();

/**
 * The lease table hands out the cached checkouts, so no two tables may share a cache. A path alone does not tell them
 * apart: each container may have its own repository at `/workspace`, or its own cache at `/root/.cache`.
 */
export function repositoryCache(repository: Repository): string {
  let cache = knownCaches.get(repository);
  if (!cache) {
    const root = cacheRoot(repository);
    const place = shortDigest(`${repository.commonDir} ${inodeOf(root)}`).slice(0, 8);
    cache = join(root, cachePrefix(repository) + place);
    knownCaches.set(repository, cache);
  }
  return cache;
}

/** Where release 0.1.0 kept the cache of the repository at `commonDir`. */
export const firstReleaseCache = (repository: Repository, commonDir: string = repository.commonDir): string =>
  join(cacheRoot(repository), shortDigest(commonDir));

export const runCache = (repository: Repository, run: string): string => join(repositoryCache(repository), 'runs', run);

/** The assignments' workspaces, which outlast a stop or a crash. */
export const keptWorkspaces = (repository: Repository, run: string): string => join(runCache(repository, run), 'work');

/** Only commands on the commit at which the user launched write here. Its neighbours, from release 0.1.0, are not used. */
export const toolCache = (repository: Repository): string => join(repositoryCache(repository), 'tools', 'trusted');

/** What was built on that commit. A build names the path at which it was made, so each path has its own. */
export const buildCache = (repository: Repository, path: string): string =>
  join(repositoryCache(repository), 'builds', shortDigest(path));

/** Frees a directory's name at once, so that it can be deleted later. Returns its new path in `parent`. */
export function moveToTrash(parent: string, directory: string): string {
  const trash = join(parent, `trash-${randomUUID()}`);
  unlessMissing(() => renameSync(directory, trash));
  return trash;
}

export const ageOf = (path: string): number | undefined => {
  const modified = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  return modified === undefined ? undefined : Math.abs(Date.now() - modified);
};

export const trimLock = (cache: string): string => `${cache}.closed`;

/**
 * Makes the supervisor's temporary directory, and deletes any that a crash left. While the supervisor lives, it
 * tells a trim that the cache is in use. A trim writes its lock before it looks for these directories, so either the
 * trim sees the directory or the supervisor sees the lock. The pid in its name is for a trim by release 0.1.0.
 */
export async function openScratch(repository: Repository, run: string): Promise<string> {
  const root = privateDirectory(runCache(repository, run), 'scratch');
  const leftovers = readdirSync(root).map((name) => join(root, name));
  if (leftovers.length > 0) void removeTrees(leftovers, { background: true });
  const scratch = mkdtempSync(join(root, `${process.pid}.`));
  const lock = trimLock(repositoryCache(repository));
  while ((ageOf(lock) ?? Infinity) < STALE_LOCK_MS) await sleep(10);
  // That trim may have taken the whole cache.
  return privateDirectory(scratch);
}

/** Keeps the assignments' workspaces that are still there: they hold unsaved work, or a resume needs them. */
export function closeScratch(repository: Repository, run: string, scratch: string): void {
  const kept = listIfThere(keptWorkspaces(repository, run));
  const unneeded = kept.length > 0 ? scratch : runCache(repository, run);
  void removeTrees([moveToTrash(repositoryCache(repository), unneeded)], { background: true });
}

/** Starts a trim of the whole cache that nobody waits for, if a day has passed since the last. */
export function trimIfDue(repository: Repository): void {
  const root = cacheRoot(repository);
  const stamp = join(root, 'trimmed');
  const age = ageOf(stamp);
  if (age !== undefined && age < DAY_MS) return;
  writeFileSync(stamp, new Date().toISOString());
  if (age === undefined) return;
  const trim = spawn(...ownCommand('internal', 'trim', root), { cwd: '/', detached: true, stdio: 'ignore' });
  trim.on('error', () => {}).unref();
}

/** A command that fails on a full disk says nothing about the work. */
export function isCacheFull(repository: Repository): boolean {
  const { bavail, bsize } = statfsSync(repositoryCache(repository));
  return bavail * bsize < NEARLY_FULL_BYTES;
}
