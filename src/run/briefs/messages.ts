import { type AssignmentRecord, type Attempt, currentAttempt } from '../../journal/assignment-record.ts';
import type { UserMessage } from '../../journal/messages.ts';
import type { RunState } from '../../journal/state.ts';
import { paragraphs, quoted, section } from '../../support/prompt-layout.ts';

type Part = ReturnType<typeof section>;

const FOR_ALL = 'Every worker gets it, so act only on what concerns your assignment.';

/** A message for an agent in the middle of its turn. The number keeps two equal messages apart. */
export function liveMessage({ messages, assignments }: RunState, message: UserMessage): string {
  const number = messages.all.indexOf(message) + 1;
  return paragraphs(
    `# Message ${number} from the user`,
    'The user has just sent this. Where it differs from your instructions, it wins. Then go on, and end with the JSON that was asked for.',
    message.assignment === undefined && assignments.size > 1 && FOR_ALL,
    message.text,
  );
}

/** The task, with what the user has said to the whole run since. */
export function taskWithMessages({ launch, messages }: RunState): string {
  const added = messages.forWholeRun().map(({ text }) => `The user added: ${text}`);
  return [launch.task.text, ...added].filter(Boolean).join('\n\n');
}

/** What the user said to one assignment. An answer comes with its question, without which a "yes" means nothing. */
export function messagesForReview(state: RunState, id: string): string[] {
  const attempts = state.recordOf(id)?.attempts ?? [];
  const answers = attempts.flatMap(({ turn }, at) => {
    const answer = attempts[at + 1]?.message;
    return turn?.claim?.status === 'blocked' && answer ? [{ answer, question: turn.claim.summary }] : [];
  });
  const others = state.messages.forOnly(id).filter(({ text }) => !answers.some(({ answer }) => answer === text));
  return [
    ...answers.map(({ answer, question }) => `${answer}\n${quoted('the question that this answers', question)}`),
    ...others.map(({ text }) => text),
  ];
}

/** For a worker that has no thread, and so does not remember what its earlier attempts were told. */
export function earlierMessages({ attempts }: AssignmentRecord, attempt: Attempt): Part {
  const earlier = attempts.slice(0, attempt.attempt - 1).flatMap(({ message, turn }) => {
    const question = turn?.claim?.status === 'blocked' && `You asked: ${turn.claim.summary}`;
    return [message !== undefined && `The user said: ${message}`, question];
  });
  return section('Earlier in this assignment', ...earlier);
}

/** An attempt that came to no reply may have ended before its thread had stored what the user said. */
export function messagesInDoubt({ attempts }: AssignmentRecord, attempt: Attempt): Part {
  const earlier = attempts.slice(0, attempt.attempt - 1);
  const unanswered = earlier.slice(earlier.findLastIndex(({ turn }) => turn?.claim) + 1);
  return section('From the user, earlier', ...unanswered.map(({ message }) => message));
}

/** What a follow-up to a run that only read has to know. The findings have the numbers that the status gives them. */
export function afterFindings(state: RunState, { changesOptional }: AssignmentRecord): Part {
  if (!changesOptional) return false;
  const findings = [...state.assignments.values()]
    .flatMap((record) => currentAttempt(record)?.readBack?.findings ?? [])
    .map((finding, at) => `${at + 1}. ${JSON.stringify(finding)}`);
  return section(
    'What was found so far',
    findings.length > 0 && quoted('findings', findings.join('\n')),
    state.summary && quoted('the summary that the user read', state.summary),
    'You may now write in your workspace, whatever was said before. If the user asks for changes, make them. If they only ask for information, change no file, and answer with at least one finding.',
  );
}

/** Opens a brief in a thread that last served another assignment. */
export const OTHER_ASSIGNMENT =
  'You now work on another assignment than in your last turn. Your copy of the repository was made anew for it, as the brief below says.';
