import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { askToReopen, isAskedFor } from '../batch/wave/reopening.ts';
import { groupIsRunning } from '../journal/group.ts';
import { leaveMessage, openInbox } from '../journal/inbox.ts';
import type { RunLocation } from '../journal/layout.ts';
import { loadRun } from '../journal/load.ts';
import { menderMeant } from '../run/message-routing.ts';
import type { MessageInput } from './message-going-run.ts';

const POLL_MS = 50;
/** A supervisor in another container may be suspended unseen. */
const ANSWER_MS = 5000;

/**
 * Leaves a message for an item that has ended while its wave goes on, and has the wave take the item up again. Returns
 * the message's id, or undefined for any other run. If the wave ends first, its resume passes the message on.
 */
export async function messageEndedItem(location: RunLocation, input: MessageInput): Promise<string | undefined> {
  const { state } = loadRun(location);
  const { kind, id: waveId = '', item } = state.launch.group ?? {};
  const wave = { home: location.home, id: waveId };
  if (kind !== 'wave' || item === undefined || !groupIsRunning(wave)) return undefined;
  const id = randomUUID();
  const assignment = input.assignment ?? menderMeant(state, undefined)?.spec.id;
  do openInbox(location);
  while (!leaveMessage(location, { id, text: input.text, assignment }));
  askToReopen(wave, item);
  const end = performance.now() + ANSWER_MS;
  while (isAskedFor(wave, item) && groupIsRunning(wave) && performance.now() < end) await sleep(POLL_MS);
  return id;
}
