import { setTimeout as sleep } from 'node:timers/promises';
import { StillRunning } from '../run/still-running.ts';
import { CHILD_MARKER } from '../sandbox/environment.ts';
import type { Status } from '../status/schema.ts';
import { usageError } from '../support/errors.ts';
import { findJournalledRun, type RunQuery } from './find-run.ts';
import { type MessageInput, messageGoingRun } from './message-going-run.ts';
import type { Observer } from './observer.ts';

const RETRY_MS = 200;
const MOST_RETRIES = 100;

export interface MessageOutcome {
  status: Status;
  /**
   * Set if a run that was going accepted the message. It is the message's id in the status's `messages`, where it is
   * missing if the supervisor has not read it yet. Otherwise the run was resumed with it, and has ended again.
   */
  accepted?: string;
}

/** Speaks to a run that is going, and returns at once. Any other run is resumed with the message, in this process. */
export async function sendMessage(query: RunQuery, input: MessageInput, observer: Observer): Promise<MessageOutcome> {
  // The sandbox hides the inbox. This is only so that an agent that tries gets a plain answer.
  if (process.env[CHILD_MARKER]) throw usageError("An agent or a check cannot send a message in the user's name.");
  const { resumable: location, status } = await findJournalledRun(query);
  for (let retries = 0; ; retries++) {
    const accepted =
      (await messageGoingRun(location, input, observer.signal)) ??
      (await (await import('./wave-message.ts')).messageEndedItem(location, input));
    if (accepted) return { status: await status(), accepted };
    const { resume } = await import('./resume.ts');
    try {
      const sameRun = { run: location.id, home: query.home };
      return { status: await resume(sameRun, { message: input.text, assignment: input.assignment }, observer) };
    } catch (error) {
      // Another process resumed it first, and can now be spoken to.
      const wasResumed = error instanceof StillRunning && error.run === location.id;
      if (!wasResumed || retries === MOST_RETRIES || observer.signal.aborted) throw error;
      await sleep(RETRY_MS);
    }
  }
}
