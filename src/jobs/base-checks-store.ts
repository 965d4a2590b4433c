import { constants, copyFileSync, existsSync, renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { aborted } from 'node:util';
import { digest, shortDigest } from '../support/digest.ts';
import { privateDirectory } from '../support/files.ts';
import { repositoryCache } from '../workspace/cache/cache.ts';
import { KEPT_MS, removeOldEntries } from '../workspace/cache/expiry.ts';
import type { CommitIds } from '../workspace/git/commits.ts';
import type { Repository } from '../workspace/git/git.ts';
import type { CheckJob, CheckRun, CheckRuns } from './job.ts';
import { mayBeKept, readRuns, writeRuns } from './stored-checks.ts';

export interface BaseChecksOptions {
  repository: Repository;
  base: CommitIds & { uncommitted?: boolean };
  /** Where the caller keeps the output of checks. A run that is used again brings its log there. */
  logs: string;
  /** When the user gave the command that is being carried out. They may have mended something just before. */
  since: number;
  /** Nothing from before then is used. */
  afresh?: boolean;
  signal: AbortSignal;
}

/** The runs that this process has begun and not yet saved, by the path that they will have. */
const unsaved = new Map<string, Promise<CheckRuns>>();

function failedTests({ reports }: CheckRun): string {
  const failed = reports[0]?.tests.filter(({ status }) => status === 'failed') ?? [];
  return JSON.stringify(failed.map(({ file, name }) => `${file} ${name}`).sort());
}

/**
 * A pass lasts, and so does the same failure of the same named tests, which run again before anything rests on it.
 * Any other failure may be one that the user has mended since, as by installing a tool.
 */
function lasts({ options }: CheckJob, runs: CheckRuns): boolean {
  const [first] = runs;
  const hasFailedTests = failedTests(first) !== '[]';
  const isSteady = runs.every((run) => failedTests(run) === failedTests(first));
  const isPass =
    !hasFailedTests && runs.every(({ state, reports }) => state === 'passed' && !reports[0]?.unloaded.length);
  const dependsOnFiles = options?.letIn?.some(({ kind }) => kind !== 'variable');
  const isRecent = Date.now() - first.ended_at < KEPT_MS;
  return isRecent && isSteady && !dependsOnFiles && (isPass || (hasFailedTests && first.state === 'failed'));
}

/** The runs of checks on one base, shared by all runs and all calls of `fak verify` in a repository. */
export class BaseChecksStore {
  readonly #options: BaseChecksOptions;
  readonly #directory: string;
  readonly #ended = new Map<string, CheckRuns>();

  constructor(options: BaseChecksOptions) {
    const { repository, base } = options;
    this.#options = options;
    // A check can read the history, so the commit counts. That of uncommitted work is new each time, and is ours.
    const name = shortDigest(`${repository.root} ${base.uncommitted ? base.tree : base.commit}`);
    this.#directory = join(repositoryCache(repository), 'base-checks', name);
  }

  /** The runs that anyone has made or is making under this key, or else new ones. Any other job is just run. */
  async orRun(job: CheckJob, key: string | undefined, run: () => Promise<CheckRuns>): Promise<CheckRuns> {
    if (key === undefined || job.tree.commit !== this.#options.base.commit) return run();
    const values = job.options?.letIn?.map(({ name }) => process.env[name]);
    const path = join(this.#directory, `${digest(JSON.stringify([key, values]))}.json`);
    const { signal } = this.#options;
    while (unsaved.has(path)) {
      // Whoever began them may be cancelled, and then they have to be made after all.
      const ofAnother = await Promise.race([unsaved.get(path)?.catch(() => undefined), aborted(signal, this)]);
      signal.throwIfAborted();
      if (ofAnother && this.#mayUse(job, ofAnother)) return this.#reused(ofAnother, ofAnother[0].log_path);
      if (ofAnother) break;
    }
    const saved = readRuns(path);
    if (saved && this.#mayUse(job, saved)) return this.#reused(saved, `${path}.log`);
    const running = this.#runAndKeep(path, run);
    unsaved.set(path, running);
    return running;
  }

  /** Saves the runs that have ended, unless `inspect` throws because the trees that they ran on were damaged. */
  async saveAfter<T>(inspect: () => Promise<T>): Promise<T> {
    const ended = [...this.#ended];
    this.#ended.clear();
    try {
      const found = await inspect();
      if (ended.length > 0 && !existsSync(this.#directory)) removeOldEntries(dirname(this.#directory));
      for (const [path, runs] of ended) this.#save(path, runs);
      return found;
    } finally {
      for (const [path] of ended) unsaved.delete(path);
    }
  }

  async #runAndKeep(path: string, run: () => Promise<CheckRuns>): Promise<CheckRuns> {
    const runs = await run().catch((error: unknown) => {
      unsaved.delete(path);
      throw error;
    });
    if (mayBeKept(runs)) this.#ended.set(path, runs);
    else unsaved.delete(path);
    return runs;
  }

  #mayUse(job: CheckJob, runs: CheckRuns): boolean {
    const { since, afresh } = this.#options;
    if (runs[0].moved) return false;
    return runs[0].ended_at >= since || (!afresh && lasts(job, runs));
  }

  #reused(runs: CheckRuns, log: string): CheckRuns {
    const log_path = join(privateDirectory(this.#options.logs), `reused-${basename(runs[0].log_path)}`);
    copyLog(log, log_path);
    return runs.map((run) => ({ ...run, log_path, reused: true })) as CheckRuns;
  }

  #save(path: string, runs: CheckRuns): void {
    try {
      privateDirectory(this.#directory);
      copyLog(runs[0].log_path, `${path}.log`);
      writeRuns(path, runs);
    } catch {
      // Another process may be removing old entries. The check then only runs again.
    }
  }
}

/** A run whose output was thrown away has no log. */
function copyLog(from: string, to: string): void {
  if (!existsSync(from)) return;
  const draft = `${to}.${process.pid}`;
  copyFileSync(from, draft, constants.COPYFILE_FICLONE);
  renameSync(draft, to);
}
