import type { Entry } from '../journal/events.ts';
import { hasRivals } from '../plan/rivals.ts';
import { type Launch, launchRun } from '../run/launch.ts';
import type { Session } from '../run/session.ts';
import { withBranchState } from '../status/landing.ts';
import { readRun, statusOf } from '../status/read.ts';
import { standingRun } from '../status/rivals.ts';
import type { Status } from '../status/schema.ts';
import { followRun } from './follow-run.ts';
import type { Observer, Progress } from './observer.ts';

/** This is most of the program, so a launch loads it while it has nothing else to do. */
async function loadSupervisor(): Promise<typeof import('../run/supervisor.ts')> {
  return (await Promise.all([import('../run/supervisor.ts'), import('../jobs/local-executor.ts')]))[0];
}

export async function launchTask(launch: Launch): Promise<Session> {
  if (!hasRivals(launch.settings)) return launchRun(launch);
  return (await import('../batch/rivals/launch.ts')).launchContest(launch);
}

export async function superviseTask(session: Session, cancel: AbortSignal): Promise<void> {
  const { superviseRun } = await loadSupervisor();
  if (!session.journal.state.launch.rivals) return superviseRun(session, cancel);
  return superviseRun(session, cancel, (await import('../batch/rivals/contest.ts')).holdContest);
}

/** What is done with the chosen rival is done for its contest, so that is the status to show. */
async function statusAtEnd({ location, repository, journal: { state } }: Session): Promise<Status> {
  const id = state.launch.group?.rival_of;
  if (id) {
    const contest = { ...location, id };
    const reading = readRun(contest);
    if (standingRun(contest, reading.state).id === location.id) return statusOf(contest, reading, repository);
  }
  const ended = { state, integrity: 'intact', running: false } as const;
  if (state.launch.rivals) return statusOf(location, ended, repository);
  // The result has only just been published, so git need not be asked where it is.
  return withBranchState(await statusOf(location, ended), state, location, repository);
}

/** Launches a run, and takes it to its verdict or to a stop in this process. A second Node would add a fifth to a small run. */
export function runTask(launch: Launch, observer: Observer): Promise<Status> {
  return superviseHere((showEntry) => {
    const onEntry = (entry: Entry): void => {
      launch.onEntry?.(entry);
      showEntry(entry);
    };
    return launchTask({ ...launch, onEntry, whileWaiting: () => void loadSupervisor() });
  }, observer);
}

export async function superviseHere(
  open: (onEntry: (entry: Entry) => void) => Promise<Session>,
  observer: Observer,
): Promise<Status> {
  const early: Entry[] = [];
  let progress: Progress | undefined;
  const session = await open((entry) => (progress ? progress.event(entry) : early.push(entry)));
  const { location, journal } = session;
  progress = await followRun(location, journal.state, observer);
  try {
    // The progress of a resume has to know the run and its base too.
    if (early[0]?.type === 'resumed') progress.event({ ...journal.state.launch, at: early[0].at });
    for (const entry of early) progress.event(entry);
    await superviseTask(session, observer.signal);
  } finally {
    progress.close();
  }
  return statusAtEnd(session);
}
