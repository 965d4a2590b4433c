import type { Entry } from '../journal/events.ts';
import { roleLogPath } from '../journal/layout.ts';
import type { AgentChoice } from '../plan/roles.ts';
import { shortDigest } from '../support/digest.ts';
import { secondAsking } from './briefs/lead.ts';
import { type Question, replyIn } from './briefs/replies.ts';
import { type Run, takeTurn } from './run.ts';

const MAX_ANSWER_CHARACTERS = 2 ** 20;

/**
 * Asks the lead or the reviewer, in a read-only copy of the base, and once more if the reply is not valid. An answer
 * that is in the journal is not asked for again.
 */
export async function askAgent<Answer>(
  run: Run,
  role: 'lead' | 'reviewer',
  agent: AgentChoice,
  question: Question<Answer>,
): Promise<{ answer: Answer } | { error: string }> {
  const { journal, state, location } = run;

  async function answerTo(prompt: string, earlier?: Entry<'answered'>): Promise<Entry<'answered'>> {
    const whole = earlier ? `${question.prompt}\n${prompt}` : prompt;
    const key = shortDigest(JSON.stringify([role, question.occasion, whole]));
    const known = state.answers.get(key);
    if (known) return known;
    journal.record({ type: 'asked', role });
    let thread = earlier?.thread;
    const result = await takeTurn(
      run,
      {
        ...agent,
        caller: { role },
        access: 'read',
        prompt: thread ? prompt : whole,
        thread: thread ? { id: thread, promptAfresh: whole } : undefined,
        replySchema: question.replySchema,
        logPath: roleLogPath(location, role),
      },
      (opened) => {
        thread = opened;
      },
    );
    const message = result.ending === 'finished' ? result.message.slice(0, MAX_ANSWER_CHARACTERS) : '';
    journal.record({ type: 'answered', question: key, message, thread });
    return answerTo(prompt, earlier);
  }

  const read = ({ message }: Entry<'answered'>, last: boolean): { answer: Answer } | { error: string } => {
    const reply = replyIn(message, question.bare);
    return reply ? question.read(reply, last) : { error: message ? 'it is not a JSON object' : 'there was none' };
  };
  const first = await answerTo(question.prompt);
  const reading = read(first, false);
  return 'answer' in reading ? reading : read(await answerTo(secondAsking(reading.error), first), true);
}
