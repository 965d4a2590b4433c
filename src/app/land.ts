import type { LandingFlags } from '../batch/landing/flags.ts';
import { Lander } from '../batch/landing/lander.ts';
import type { RunEvent } from '../journal/events.ts';
import { loadRun } from '../journal/load.ts';
import type { Layer } from '../plan/layers.ts';
import { afterOtherLandings, appendToRun, statusAfterLandings } from '../run/append.ts';
import type { AssignmentStatus, Status } from '../status/schema.ts';
import { FakError } from '../support/errors.ts';
import { correctSettings } from './correct-settings.ts';
import { findJournalledRun, type RunQuery } from './find-run.ts';
import type { Observer, Progress } from './observer.ts';

export interface LandInput extends LandingFlags {
  /** Only the settings that are given change, as for a resume. */
  corrections?: Layer;
}

/**
 * Puts a run's result on a branch as it is now, checked there. If it has not landed, the outcome of the status that is
 * returned is that of the work on the branch, and not that of the run.
 */
export async function land(
  query: RunQuery,
  { corrections = {}, ...flags }: LandInput,
  observer: Observer,
): Promise<Status> {
  const { location, repository, status } = await findJournalledRun(query);
  let progress: Progress | undefined;
  let current: () => Status;
  const lander = new Lander(repository, {
    ...flags,
    signal: observer.signal,
    correct: (settings) => correctSettings(settings, corrections),
    async onOpen(read) {
      current = read;
      progress ??= await observer.openProgress(() => current());
    },
    onEntry: (_, entry) => progress?.event(entry),
  });
  const { error, ...landing } = await lander.land({ location });
  progress?.close();
  await lander.close();

  const { state, reason, next, stopped = null, tail = null } = landing;
  if (state === 'failed' || state === 'blocked') throw error ?? new FakError(reason);
  const now = { ...(await statusAfterLandings(location, observer.signal, status)), landing };
  if (state === 'landed') return now;
  const reconciliation = state === 'refuted' ? 'failed' : 'not_observed';
  const outcome = { ...now.outcome, verdict: state, proof: null, reason, next, reconciliation } as const;
  return { ...now, outcome, stopped, stop_tail: stopped && tail, checks: landing.checks ?? now.checks };
}

/** The assignment that mended the result for its branch, if one did. */
export async function menderOf(query: RunQuery, { assignments }: Status): Promise<AssignmentStatus | undefined> {
  const { mender } = loadRun((await findJournalledRun(query)).location).state;
  return assignments.find(({ id }) => id === mender?.spec.id);
}

/** Records the user's message to the assignment that mends a result, or their waiver, and lands as they last asked. */
export async function landAfter(
  query: RunQuery,
  { event, corrections }: { event: RunEvent; corrections?: Layer },
  observer: Observer,
): Promise<Status> {
  const { location, repository } = await findJournalledRun(query);
  const { onto, pr, force } = loadRun(location).state.landings.latestSession ?? {};
  await afterOtherLandings(location, observer.signal, () => appendToRun(repository, location, event));
  return land(query, { onto, pr, force, corrections }, observer);
}
