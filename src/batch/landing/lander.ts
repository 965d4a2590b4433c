import type { Landing } from '../../journal/landing-records.ts';
import type { RunLocation } from '../../journal/layout.ts';
import { landingStatus } from '../../status/landing.ts';
import { readRun } from '../../status/read.ts';
import { standingRun } from '../../status/rivals.ts';
import { EXIT, FakError, unlessMissing } from '../../support/errors.ts';
import { cancellation } from '../../support/stop.ts';
import { listed } from '../../support/text.ts';
import type { Repository } from '../../workspace/git/git.ts';
import { type FinishedRun, readFinishedRun } from './finished-run.ts';
import { landAgain } from './flags.ts';
import { landTogether, recordInRun } from './land-together.ts';
import type { LanderOptions } from './on-tip.ts';
import { interruption } from './refusals.ts';
import { LandingResources } from './resources.ts';
import { branchTarget, type Target } from './targets.ts';

/** In a larger batch a failure takes more checks to find, and the first run waits longer. */
const LARGEST_BATCH = 32;

export interface LandingRequest {
  location: RunLocation;
  /** The runs whose work it started from. It is blocked unless they have landed. */
  after?: readonly RunLocation[];
  /** The issue that its pull request closes: `12`, `#12` or `owner/name#12`. */
  closes?: string;
}

/** With the error behind a landing that has `failed`. */
export type LandingResult = Landing & { error?: FakError };

interface Waiting extends LandingRequest {
  resolve: (landing: LandingResult) => void;
}

interface Landable extends Waiting {
  run: FinishedRun;
}

/** Runs can be checked together if these are the same. */
function batchKeyOf({ onto, launchCommit, state: { settings } }: FinishedRun): string {
  const { setup, env, withhold, allow_ports, allow_read, network, sandbox, holdout, allow_failing } = settings;
  const confinement = [env, withhold, allow_ports, allow_read, network, sandbox, settings.check_timeout_ms];
  return JSON.stringify([onto, launchCommit, setup, holdout, allow_failing, confinement]);
}

/** What lands of a contest is the run of its winner. A journal that cannot be read is refused later, with the reason. */
function withWork(location: RunLocation): RunLocation {
  try {
    return standingRun(location, readRun(location).state);
  } catch {
    return location;
  }
}

/** Whether both have landed, and in the same place. */
function landedAlike(one: Landing, other: Landing): boolean {
  const placeOf = ({ state, onto, landed, pull_request }: Landing): string =>
    JSON.stringify([state, onto, landed?.commit, pull_request?.commit, pull_request?.url]);
  return one.state === 'landed' && placeOf(one) === placeOf(other);
}

function hasLanded(location: RunLocation): boolean {
  const state = unlessMissing(() => readRun(location).state);
  return state?.landings.ended.some(({ landed }) => landed) ?? false;
}

/**
 * Lands finished runs in the order in which they are given. Those that wait while it is busy are checked together, and
 * halved if they fail. Each run's journal records its landing, so asking again, after a kill too, lands nothing twice.
 */
export class Lander {
  readonly #repository: Repository;
  readonly #options: LanderOptions;
  readonly #waiting: Waiting[] = [];
  #working?: Promise<void>;
  #resources?: Promise<LandingResources>;

  constructor(repository: Repository, options: LanderOptions) {
    this.#repository = repository;
    this.#options = options;
  }

  /** It never rejects. */
  land(request: LandingRequest): Promise<LandingResult> {
    return new Promise((resolve) => {
      this.#waiting.push({
        ...request,
        location: withWork(request.location),
        after: request.after?.map(withWork),
        resolve,
      });
      // Requests that are made at the same time go in one batch.
      this.#working ??= Promise.resolve().then(() => this.#work());
    });
  }

  /** Waits for all that were given. */
  async close(): Promise<void> {
    await this.#working;
    (await this.#resources?.catch(() => undefined))?.close();
  }

  async #work(): Promise<void> {
    while (this.#waiting.length > 0) {
      const batch = await this.#nextBatch();
      await this.#landOrHalve(batch).catch((error: unknown) => {
        for (const item of batch) item.resolve(this.#interrupted(error, item));
      });
    }
    this.#working = undefined;
  }

  async #nextBatch(): Promise<Landable[]> {
    const batch: Landable[] = [];
    const room = this.#options.pr ? 1 : LARGEST_BATCH;
    for (let next = this.#waiting[0]; next && batch.length < room; next = this.#waiting[0]) {
      try {
        const run = await readFinishedRun(this.#repository, next.location, this.#options);
        const isAlike = batch.every(
          (item) => item.location.id !== run.location.id && batchKeyOf(item.run) === batchKeyOf(run),
        );
        if (!isAlike) break;
        batch.push({ ...next, run });
      } catch (error) {
        next.resolve(this.#interrupted(error, next));
      }
      this.#waiting.shift();
    }
    return batch;
  }

  async #landOrHalve(items: readonly Landable[]): Promise<void> {
    const batch = await this.#withoutBlocked(items);
    const [first] = batch;
    if (!first) return;
    const ended = await this.#try(first, batch).catch((error: unknown) => this.#interrupted(error, first));
    if (Array.isArray(ended)) {
      for (const [at, item] of batch.entries()) await this.#end(item, ended[at] as Landing);
    } else if (batch.length === 1 || ended.stopped === 'cancelled')
      for (const item of batch) await this.#end(item, item === first ? ended : this.#interrupted(cancellation(), item));
    else {
      const half = Math.ceil(batch.length / 2);
      await this.#landOrHalve(batch.slice(0, half));
      await this.#landOrHalve(batch.slice(half));
    }
  }

  async #withoutBlocked(items: readonly Landable[]): Promise<Landable[]> {
    const free: Landable[] = [];
    for (const item of items) {
      const { after = [], location } = item;
      const isAhead = ({ id }: RunLocation): boolean => free.some((earlier) => earlier.location.id === id);
      const awaited = this.#options.pr ? [] : after.filter((other) => !isAhead(other) && !hasLanded(other));
      const reason = `It starts from the work of ${listed(awaited.map(({ id }) => id))}, which has not landed.`;
      if (awaited.length === 0) free.push(item);
      else await this.#end(item, { state: 'blocked', reason, next: landAgain(awaited[0] ?? location, this.#options) });
    }
    return free;
  }

  async #try({ run, closes }: Landable, batch: readonly Landable[]): Promise<Landing[] | Landing> {
    const [repository, options] = [this.#repository, this.#options];
    options.signal.throwIfAborted();
    this.#resources ??= LandingResources.open(repository);
    const resources = await this.#resources;
    const locations = batch.map(({ location }) => location);
    const ids = locations.map(({ id }) => id);
    const reason = `fak land: ${listed(ids, 2)}`;
    const target: Target = options.pr
      ? await (await import('./pull-request.ts')).pullRequestTarget(repository, run, { closes, signal: options.signal })
      : await branchTarget(repository, { onto: run.onto, reason, scratch: resources.scratch });
    const usersGit = await resources.gitFor(run, options.signal);
    return landTogether({ repository, options, target, usersGit, locations });
  }

  #interrupted(error: unknown, { location }: Waiting): LandingResult {
    const cause = this.#options.signal.aborted ? cancellation() : error;
    const landing = interruption(cause, location, this.#options);
    return cause instanceof FakError ? { ...landing, error: cause } : landing;
  }

  async #end({ location, run, resolve }: Landable, result: LandingResult): Promise<void> {
    const { error, ...landing } = result;
    const earlier = landingStatus(readRun(location).state ?? run.state).landing;
    if (earlier && landedAlike(earlier, landing)) return resolve(earlier);
    const event = { type: 'landing_ended', result: run.result.commit, ...landing } as const;
    // If this line cannot be written, the branch and the line before it still tell of a landing.
    if (error?.exitCode !== EXIT.usage)
      await recordInRun({ repository: this.#repository, options: this.#options }, location, event).catch(() => {});
    resolve(result);
  }
}
