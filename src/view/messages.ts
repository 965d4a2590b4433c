import { openQuestions } from '../status/questions.ts';
import type { AssignmentStatus, MessageStatus, Status } from '../status/schema.ts';
import { groupBy } from '../support/collections.ts';
import { listed, oneLine, shellWord } from '../support/text.ts';
import type { TextLayout } from './text-layout.ts';
import { shortRunId } from './wording.ts';

const MOST_MESSAGES = 8;

/** The command that answers a worker, with a place for the answer. */
export function answerCommand({ run_id, outcome: { next } }: Status, assignment: string): string {
  const home = 'home' in next && next.home ? ['--home', next.home] : [];
  const words = ['fak', 'message', 'ANSWER', '--run', shortRunId(run_id), '--assignment', assignment, ...home];
  return words.map(shellWord).join(' ');
}

/** Tells one question from the next that the same worker asks. */
export const questionKey = ({ id, attempts }: AssignmentStatus): string => `${id} ${attempts}`;

export const unreadBy = ({ to, read_by }: MessageStatus): string[] => to.filter((id) => !read_by.includes(id));

function whenItArrives({ read_by }: MessageStatus, { id, state, backend }: AssignmentStatus): string {
  if (read_by.includes(id)) return 'has it';
  if (state === 'rejected') return 'comes after rejected work, and gets it once that is mended';
  if (state !== 'working') return 'gets it with its next turn';
  if (backend === 'command') return 'gets it in another attempt, once its command has ended';
  return 'gets it after its current step';
}

function deliveryLines(status: Status, message: MessageStatus | undefined): string[] {
  if (!message && status.group?.kind === 'wave') return ['Its wave takes the item up again when an agent is free.'];
  if (status.state !== 'running')
    return ['The run has stopped since. The message is kept, and `fak resume` passes it on.'];
  if (!message) return ['The run does not answer, and may be suspended. It gets the message when it goes on.'];
  if (message.follow_up)
    return [`All the work is handed in, so the message is a new assignment: ${message.assignment}.`];
  const recipients = status.assignments.filter(({ id }) => message.to.includes(id));
  if (recipients.length === 0) return ['No worker has started yet. It will be in the brief.'];
  return [...groupBy(recipients, (each) => whenItArrives(message, each))].map(([when, all]) => {
    const ids = all.map(({ id }) => id);
    return `${ids.length > 1 ? 'Each of ' : ''}${listed(ids, 10)} ${when}.`;
  });
}

/** What becomes of a message that a run has accepted. */
export function deliveryText(status: Status, id: string): string {
  const message = status.messages.find((each) => each.id === id);
  const lines = [`Sent to ${status.run_id}.`, ...deliveryLines(status, message)];
  return `${lines.map((line) => oneLine(line, 1000)).join('\n')}\n`;
}

/** For a status: what the user has said, and who has yet to read it. A follow-up is shown as an assignment. */
export function messageLines({ messages }: Status, { labelled, section }: TextLayout): string[] {
  const lines = messages
    .filter(({ follow_up }) => !follow_up)
    .slice(-MOST_MESSAGES)
    .flatMap((message) => {
      const { text, assignment } = message;
      const waiting = unreadBy(message);
      const note = waiting.length > 0 ? ` (not read yet by ${oneLine(listed(waiting))})` : '';
      return labelled(2, `to ${oneLine(assignment ?? 'all')}: `, oneLine(text, 300) + note);
    });
  return section('Your messages', lines);
}

/** While a run goes on, its `next` is to wait, so the way to answer needs lines of its own. */
export function answerLines(status: Status, { paint }: TextLayout): string[] {
  const questions = status.state === 'running' ? openQuestions(status) : [];
  if (questions.length === 0) return [];
  const commands = questions.map(({ id }) => `  ${paint('busy', oneLine(answerCommand(status, id), 1000))}`);
  return [paint('strong', paint('warn', 'To answer while the others work')), ...commands];
}
