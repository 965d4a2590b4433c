import type { Entry } from '../journal/events.ts';
import type { Resumption } from '../run/resume.ts';
import type { Session } from '../run/session.ts';
import { superviseRun } from '../run/supervisor.ts';
import { wasCleaned } from '../status/cleaned.ts';
import { runningStatus } from '../status/projection.ts';
import { statusOf } from '../status/read.ts';
import type { Status } from '../status/schema.ts';
import { canAsk, openProgress, type Progress } from '../view/progress.ts';
import { interruptible } from './interruption.ts';
import { exitCodeOf, printStatus } from './output.ts';

type Opener = (onEntry: (entry: Entry) => void) => Promise<Session>;

/** Supervises a run in this process, with its progress on stderr. */
export function superviseHere(open: Opener): Promise<{ session: Session; status: Status }> {
  return interruptible(async (signal) => {
    const early: Entry[] = [];
    let progress: Progress | undefined;
    const session = await open((entry) => (progress ? progress.event(entry) : early.push(entry)));
    const { location, journal } = session;
    progress = await openProgress(process.stderr, () => runningStatus(location, journal.state));
    try {
      // The progress of a resume has to know the run and its base too.
      if (early[0]?.type === 'resumed') progress.event({ ...journal.state.launch, at: early[0].at });
      for (const entry of early) progress.event(entry);
      await superviseRun(session, signal);
    } finally {
      progress.close();
    }
    // The result has only just been published, so git need not be asked where it is.
    return { session, status: await statusOf(location, { state: journal.state, integrity: 'intact', running: false }) };
  });
}

/** On a terminal, asks for what would let the run go on: a higher cap, or the answer to a worker's question. */
async function askToGoOn(status: Status): Promise<Resumption | undefined> {
  const cannotResume = status.state === 'running' || wasCleaned(status);
  if (cannotResume || !canAsk()) return undefined;
  const { askForAnswer, askToRaiseCap } = await import('../view/prompts.ts');
  if (status.stopped === 'token_cap') {
    const max_tokens = await askToRaiseCap(status);
    return max_tokens === undefined ? undefined : { correct: (settings) => ({ ...settings, max_tokens }) };
  }
  for (const assignment of status.stopped ? [] : status.assignments) {
    const text =
      assignment.reason === 'blocked' && assignment.claim?.status === 'blocked' && (await askForAnswer(assignment));
    if (text) return { message: { text, assignment: assignment.id } };
  }
  return undefined;
}

/** Prints the status that a run has come to, unless the user chooses to go on first. Returns the exit code. */
export async function printOrResume(
  location: Session['location'],
  status: Status,
  json: boolean | undefined,
): Promise<number> {
  const resumption = await askToGoOn(status);
  if (resumption) return resumeHere(location, resumption, json);
  await printStatus(status, json);
  return exitCodeOf(status);
}

export async function followToVerdict(open: Opener, json: boolean | undefined): Promise<number> {
  const { session, status } = await superviseHere(open);
  return printOrResume(session.location, status, json);
}

export async function resumeHere(
  location: Session['location'],
  resumption: Resumption,
  json: boolean | undefined,
): Promise<number> {
  const { resumeRun } = await import('../run/resume.ts');
  return followToVerdict((onEntry) => resumeRun(location, { ...resumption, onEntry }), json);
}
