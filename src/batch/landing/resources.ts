import { randomBytes } from 'node:crypto';
import { openPresence } from '../../lease/presence.ts';
import { identify } from '../../process/identity.ts';
import type { Presence } from '../../process/presence.ts';
import { closeScratch, openScratch } from '../../workspace/cache/cache.ts';
import { commandsOf, type Filter, isLfs } from '../../workspace/git/filters.ts';
import { filtersOf, type Repository, runFiltersIn } from '../../workspace/git/git.ts';
import type { Merger } from '../../workspace/result/replay.ts';
import { TrustedCheckout } from '../../workspace/result/trusted-checkout.ts';
import { UserCommits } from '../../workspace/result/user-commits.ts';
import { settingsFilesInTree, userSettings } from '../../workspace/result/user-settings.ts';
import type { FinishedRun } from './finished-run.ts';

/**
 * The user's git, set up so that it starts no program that an agent wrote. Hooks, filters and merge drivers are often
 * scripts of the tree, which landed work may have changed, so they run in a copy of the commit at which the user launched.
 */
export interface UsersGit {
  commits: UserCommits;
  merger: Merger;
  /** Files of the tree that git reads its settings from. Whoever writes one chooses the programs. */
  settingsFiles: string[];
}

function relocated(filter: Filter, trusted: TrustedCheckout): Filter {
  const commands = commandsOf(filter).map(([kind, command]) => [kind, trusted.relocate(command)]);
  return { name: filter.name, ...Object.fromEntries(commands) };
}

/** What all the landings of one process share: a scratch directory, and a copy of each commit that is trusted. */
export class LandingResources {
  readonly scratch: string;
  readonly #repository: Repository;
  readonly #id: string;
  readonly #presence: Presence;
  readonly #known = new Map<string, Promise<UsersGit>>();
  readonly #filterRestorers: (() => void)[] = [];

  private constructor(repository: Repository, id: string, presence: Presence, scratch: string) {
    this.#repository = repository;
    this.#id = id;
    this.#presence = presence;
    this.scratch = scratch;
  }

  static async open(repository: Repository): Promise<LandingResources> {
    const id = `landing-${randomBytes(6).toString('hex')}`;
    // A trim of the cache leaves the scratch directories of those who are seen to live.
    const presence = await openPresence(repository);
    presence.announce(id, identify(process.pid));
    return new LandingResources(repository, id, presence, await openScratch(repository, id));
  }

  gitFor({ launchCommit: commit, onto: branch, state }: FinishedRun, signal: AbortSignal): Promise<UsersGit> {
    const key = `${commit} ${branch}`;
    const known = this.#known.get(key);
    if (known) return known;
    const attempts = [...state.assignments.values()].flatMap((record) => record.attempts);
    const written = attempts.flatMap(({ effect }) => effect?.changes ?? []).map(({ path }) => path);
    const trusted = new TrustedCheckout(this.#repository, { commit, branch, written, scratch: this.scratch });
    const opening = this.#openUsersGit(trusted, signal);
    this.#known.set(key, opening);
    return opening;
  }

  close(): void {
    for (const restore of this.#filterRestorers) restore();
    closeScratch(this.#repository, this.#id, this.scratch);
    this.#presence.close();
  }

  async #openUsersGit(trusted: TrustedCheckout, signal: AbortSignal): Promise<UsersGit> {
    const repository = this.#repository;
    const [commits, drivers, settingsFiles, filters] = await Promise.all([
      UserCommits.open(repository, trusted, signal),
      userSettings(repository, '^merge\\..+\\.driver$'),
      settingsFilesInTree(repository),
      filtersOf(repository),
    ]);
    if (!filters.every(isLfs)) {
      const home = { ...(await trusted.open()), filters: filters.map((filter) => relocated(filter, trusted)) };
      this.#filterRestorers.push(runFiltersIn(home));
    }
    const merger = {
      repository: drivers.size > 0 ? await trusted.open() : repository,
      config: [...drivers].map(([key, command]) => `${key}=${trusted.relocate(command)}`),
    };
    return { commits, merger, settingsFiles };
  }
}
