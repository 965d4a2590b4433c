import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { leaveMessage, type SentMessage } from '../journal/inbox.ts';
import { type RunLocation, stepFor } from '../journal/layout.ts';
import { loadRun } from '../journal/load.ts';
import { isSuspended } from '../process/identity.ts';
import { assertCanBeAddressed } from '../run/message-routing.ts';
import { probeSupervisor } from '../status/read.ts';
import { RunWatcher } from '../status/watch.ts';
import { FakError, usageError } from '../support/errors.ts';
import { grouped } from '../support/text.ts';

const MAX_CHARACTERS = 100_000;
const POLL_MS = 50;
/** A run takes no message while it starts up, or while it publishes its result. */
const CLOSED_INBOX_MS = 60_000;
/** How long to wait for the supervisor to read the message. One in another container may be suspended unseen. */
const ANSWER_MS = 20_000;

export interface MessageInput {
  text: string;
  assignment?: string;
}

export function checkMessageText(text: string): void {
  if (!text.trim())
    throw usageError('The message is empty. Say what you want, as in: fak message "Use the streaming API"');
  if (text.length > MAX_CHARACTERS)
    throw usageError(`A message may have ${grouped(MAX_CHARACTERS)} characters. Send a shorter one.`);
}

/** Returns false if the run has ended, or ends before it takes the message. */
async function leaveWhileGoing(
  location: RunLocation,
  watcher: RunWatcher,
  message: SentMessage,
  signal?: AbortSignal,
): Promise<boolean> {
  const end = performance.now() + CLOSED_INBOX_MS;
  while (watcher.catchUp().running) {
    if (leaveMessage(location, message)) return true;
    if (signal?.aborted || performance.now() > end) {
      const error = new FakError(
        `The message was not sent: ${location.id} takes none at this step. Send it again later.`,
      );
      throw error.suggesting(stepFor(location, 'wait'));
    }
    await sleep(POLL_MS);
  }
  return false;
}

/** Gives a message to a run that is going, and returns its id. Returns undefined, with nothing sent, for any other run. */
export async function messageGoingRun(
  location: RunLocation,
  { text, assignment }: MessageInput,
  signal?: AbortSignal,
): Promise<string | undefined> {
  checkMessageText(text);
  const { state } = loadRun(location);
  assertCanBeAddressed(state, assignment);
  const watcher = new RunWatcher(location);
  const id = randomUUID();
  if (!(await leaveWhileGoing(location, watcher, { id, text, assignment }, signal))) return undefined;
  const probe = probeSupervisor(location, watcher.state ?? state);
  const end = performance.now() + (probe.canBeSignalled && isSuspended(probe.supervisor.pid) ? 0 : ANSWER_MS);
  const isPending = (): boolean => !watcher.catchUp().state?.messages.find(id) && watcher.running;
  while (isPending() && !signal?.aborted && performance.now() < end) await sleep(POLL_MS);
  return id;
}
