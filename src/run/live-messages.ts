import type { Caller } from '../gateway/events.ts';
import type { AttemptId } from '../journal/assignment-record.ts';
import type { UserMessage } from '../journal/messages.ts';
import { liveMessage } from './briefs/messages.ts';
import type { Run } from './run.ts';

interface Listener {
  caller: Caller;
  /** The messages that its prompt did not hold. */
  unread(): UserMessage[];
  onRead?(message: UserMessage): void;
}

/** Takes a turn. One that may have to wait for a free worker calls `onStarted` once its agent runs. */
type TakeTurn<T> = (onStarted: () => void) => Promise<T>;

/** Passes the user's messages to a turn until it ends. */
async function passOn<T>(
  { inbox, executor, state, stopper }: Run,
  listener: Listener,
  takeTurn: TakeTurn<T>,
): Promise<T> {
  const sent = new Set<UserMessage>();
  let isRunning = true;

  async function send(message: UserMessage): Promise<void> {
    sent.add(message);
    const wasRead = await executor.tell({ caller: listener.caller, text: liveMessage(state, message) });
    if (!wasRead) sent.delete(message);
    else if (isRunning) listener.onRead?.(message);
  }

  function sendUnread(): void {
    for (const message of listener.unread().filter((each) => !sent.has(each)))
      send(message).catch((error: unknown) => stopper.abort(error));
  }

  const stopListening = inbox.onArrival(sendUnread);
  try {
    return await takeTurn(sendUnread);
  } finally {
    isRunning = false;
    stopListening();
  }
}

/** A message that the worker's turn does not read stays unread, and so starts its next attempt. */
export function tellingWorker<T>(run: Run, role: string, id: AttemptId, turn: TakeTurn<T>): Promise<T> {
  const listener: Listener = {
    caller: { role, ...id },
    unread: () => run.state.messages.unreadBy(id.assignment),
    onRead: (message) => run.journal.record({ type: 'message_read', ...id, message: message.id }),
  };
  return passOn(run, listener, turn);
}

/** The workers get these messages too, so nothing is lost if the lead answers before it has read one. */
export function tellingLead<T>(run: Run, turn: Promise<T>): Promise<T> {
  const inPrompt = run.state.messages.forWholeRun().length;
  const unread = (): UserMessage[] => run.state.messages.forWholeRun().slice(inPrompt);
  return passOn(run, { caller: { role: 'lead' }, unread }, () => turn);
}
