import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { lock } from 'proper-lockfile';
import * as z from 'zod';
import { StoredJournal } from '../journal/file.ts';
import {
  appliedPath,
  auditPath,
  cleanedPath,
  type Home,
  journalPath,
  type RunLocation,
  refPrefix,
  runDirectory,
  runsDirectory,
} from '../journal/layout.ts';
import { isApplied, isCleaned } from '../journal/load.ts';
import { liveLeases } from '../lease/table.ts';
import { forgetDeadSupervisors } from '../process/liveness.ts';
import { undoneLanding } from '../status/landing.ts';
import { foldRivals, type Recorded, recordedRuns, withRepositories } from '../status/list.ts';
import { readRun } from '../status/read.ts';
import { memoised } from '../support/collections.ts';
import { errorCode, FakError } from '../support/errors.ts';
import { cachePrefix, cacheRoot, firstReleaseCache, repositoryCache } from '../workspace/cache/cache.ts';
import { entriesOf, free, isRealDirectory } from '../workspace/cache/disk-use.ts';
import { emptyCache } from '../workspace/cache/trim.ts';
import type { Repository } from '../workspace/git/git.ts';
import { isMerged } from '../workspace/result/merged.ts';
import { deleteRefs } from '../workspace/result/publish.ts';
import { heldGroups, markCleanedGroups } from './clean-groups.ts';

const KeepReason = z.enum(['running', 'stopped', 'blocked', 'unapplied', 'altered', 'newer']);
export type KeepReason = z.infer<typeof KeepReason>;

export const Cleaning = z.object({
  /** The ids of the runs whose workspaces, logs and refs were removed. */
  cleaned: z.array(z.string()),
  kept: z.array(z.object({ run_id: z.string(), reason: KeepReason })),
  removed_refs: z.number(),
  freed_bytes: z.number(),
});
export type Cleaning = z.infer<typeof Cleaning>;

type Candidate = Recorded & { location: RunLocation; repository?: Repository };

async function isStillLanded({ hasLanded, location, repository }: Candidate): Promise<boolean> {
  const state = hasLanded ? readRun(location).state : undefined;
  return state !== undefined && !(repository && (await undoneLanding(state, repository)));
}

async function reasonToKeep(run: Candidate, all: boolean): Promise<KeepReason | undefined> {
  const { state, result, location, repository } = run;
  if (state === 'running' || state === 'newer') return state;
  if (all) return undefined;
  if (state !== 'finished') return state;
  const endings = new Map(run.summary.attempts.map(({ assignment, ending }) => [assignment, ending]));
  if ([...endings.values()].includes('blocked')) return 'blocked';
  if (!result || isApplied(location, result) || (await isStillLanded(run))) return undefined;
  return repository && (await isMerged(repository, result)) ? undefined : 'unapplied';
}

/**
 * Marks a run as cleaned, unless it was resumed since it was read. A resume takes its lease before it looks for the
 * mark, so one of the two always sees the other.
 */
function markCleaned({ location, repository, journalBytes }: Candidate): boolean {
  writeFileSync(cleanedPath(location), '', { flag: 'wx', mode: 0o600 });
  let untouched = false;
  try {
    const hasLease = repository && liveLeases(repository.commonDir).some(({ run }) => run === location.id);
    untouched = !hasLease && statSync(journalPath(location)).size === journalBytes;
  } finally {
    if (!untouched) rmSync(cleanedPath(location));
  }
  return untouched;
}

const currentCaches = (repository: Repository): string[] => [
  repositoryCache(repository),
  firstReleaseCache(repository),
];

/** Also those that the repository had under other paths. */
function allCaches(repository: Repository): string[] {
  const prefix = cachePrefix(repository);
  const named = entriesOf(cacheRoot(repository)).filter((cache) => basename(cache).startsWith(prefix));
  return [...new Set([...currentCaches(repository), ...named])];
}

/** A snapshot of a file system has the inodes of its original, which is told from a moved repository by still being there. */
function wasMoved(location: RunLocation): boolean {
  const launch = new StoredJournal(location).launch();
  return launch !== undefined && !existsSync(launch.worktree);
}

function workspacesOf(location: RunLocation, repository: Repository, caches: readonly string[]): string[] {
  return caches.flatMap((cache) => {
    const directory = join(cache, 'runs', location.id);
    if (![directory, dirname(directory), cache].every(isRealDirectory)) return [];
    return currentCaches(repository).includes(cache) || wasMoved(location) ? [directory] : [];
  });
}

/** The journal and the audit log stay, for `list`, `health` and `fak audit verify`. */
function logsOf(location: RunLocation): string[] {
  const staying = [journalPath, auditPath, appliedPath, cleanedPath].map((path) => basename(path(location)));
  return entriesOf(runDirectory(location)).filter((path) => !staying.includes(basename(path)));
}

/** Keeps two cleans from counting and deleting the same files. Both are safe without it, as a full disk may demand. */
async function withCleanLock<T>(home: Home, work: () => Promise<T>): Promise<T> {
  const retries = { retries: 300, minTimeout: 50, maxTimeout: 200 };
  const take = (patient: boolean) =>
    lock(runsDirectory(home), { realpath: false, retries: patient ? retries : 0, onCompromised() {} });
  const release = await take(false)
    .catch((error: unknown) => (errorCode(error) === 'ELOCKED' ? take(true) : undefined))
    .catch(() => {
      throw new FakError('Another `clean` is at work here. Try again when it has ended.');
    });
  try {
    return await work();
  } finally {
    await release?.().catch(() => {});
  }
}

/** Removes what the runs of a home no longer need, and with `all` whatever is not running. `resumable` waves stay whole. */
export function clean(
  home: Home,
  here: Repository | undefined,
  all: boolean,
  resumable: string[] = [],
): Promise<Cleaning> {
  return withCleanLock(home, async () => {
    const runs = (await withRepositories(home, recordedRuns(home), here))
      .map((run) => ({ ...run, location: { home, id: run.run_id } }))
      .filter(({ location }) => isRealDirectory(runDirectory(location)));
    const cleaning: Cleaning = { cleaned: [], kept: [], removed_refs: 0, freed_bytes: 0 };
    // The rivals of one task are kept or cleaned together.
    const fresh = foldRivals(runs).filter(({ parts }) => parts.some(({ location }) => !isCleaned(location)));
    const held = heldGroups(home, resumable);
    const limit = pLimit(4);
    const reasons = await Promise.all(fresh.map(({ standing }) => limit(reasonToKeep, standing, all)));
    for (const [at, run] of fresh.entries()) {
      const isRunning = run.parts.some(({ state }) => state === 'running');
      const reason =
        (isRunning ? 'running' : (held.get(run.run_id) ?? reasons[at])) ??
        (run.parts.every((part) => isCleaned(part.location) || markCleaned(part)) ? undefined : 'running');
      if (reason) cleaning.kept.push({ run_id: run.run_id, reason });
      else cleaning.cleaned.push(run.run_id);
    }

    // Those of an earlier clean too, which may have been cut short.
    const marked = runs.filter(({ location, state }) => state !== 'running' && isCleaned(location));
    const cachesOf = memoised(allCaches);
    const files = marked.flatMap(({ location, repository }) => [
      ...logsOf(location),
      ...(repository ? workspacesOf(location, repository, cachesOf(repository)) : []),
    ]);
    const groups = markCleanedGroups(home, held);
    cleaning.freed_bytes = await free([...files, ...groups.files]);
    forgetDeadSupervisors(home.directory);
    const repositories = [here, ...runs.map(({ repository }) => repository)].filter((each) => each !== undefined);
    const prefixes = [...marked.map(({ run_id }) => run_id), ...groups.ids].map(refPrefix);
    for (const repository of new Map(repositories.map((each) => [each.commonDir, each])).values()) {
      for (const cache of cachesOf(repository)) cleaning.freed_bytes += await emptyCache(cache);
      cleaning.removed_refs += await deleteRefs(repository, prefixes);
    }
    return cleaning;
  });
}
