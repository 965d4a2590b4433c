import type { Entry } from '../journal/events.ts';
import { type Launch, launchRun } from '../run/launch.ts';
import type { Session } from '../run/session.ts';
import { superviseRun } from '../run/supervisor.ts';
import { runningStatus } from '../status/projection.ts';
import { statusOf } from '../status/read.ts';
import type { Status } from '../status/schema.ts';
import { type Observer, type Progress, senderTo } from './observer.ts';

/** Launches a run, and takes it to its verdict or to a stop in this process. */
export function runTask(launch: Launch, observer: Observer): Promise<Status> {
  return superviseHere((showEntry) => {
    const onEntry = (entry: Entry): void => {
      launch.onEntry?.(entry);
      showEntry(entry);
    };
    return launchRun({ ...launch, onEntry });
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
  progress = await observer.openProgress(() => runningStatus(location, journal.state), senderTo(location));
  try {
    // The progress of a resume has to know the run and its base too.
    if (early[0]?.type === 'resumed') progress.event({ ...journal.state.launch, at: early[0].at });
    for (const entry of early) progress.event(entry);
    await superviseRun(session, observer.signal);
  } finally {
    progress.close();
  }
  // The result has only just been published, so git need not be asked where it is.
  return statusOf(location, { state: journal.state, integrity: 'intact', running: false });
}
