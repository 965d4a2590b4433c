import { type TurnJob, treeData } from '../jobs/job.ts';
import { roleLogPath } from '../journal/layout.ts';
import type { AgentChoice } from '../plan/roles.ts';
import { shortDigest } from '../support/digest.ts';
import { secondAsking } from './briefs/lead.ts';
import { type Question, replyIn } from './briefs/replies.ts';
import { cacheKeyOf } from './cache-key.ts';
import { type Run, takeTurn } from './run.ts';

const MAX_ANSWER_CHARACTERS = 2 ** 20;

type Reply<Answer> = { answer: Answer; thread?: string } | { error: string };

/** An agent's final message, and its conversation. */
interface Message {
  message: string;
  thread?: string;
}

/** Gets the message that `ask` would, perhaps from an earlier time that the same `prompt` was asked. */
type Remember = (prompt: string, ask: () => Promise<Message>) => Promise<Message>;

/** Asks an agent in a copy of the files that is thrown away, and once more if the reply is not valid. */
export async function askTwice<Answer>(
  turns: Pick<Run, 'stopper' | 'executor'>,
  agent: AgentChoice & Pick<TurnJob, 'caller' | 'logPath' | 'cacheKey'>,
  question: Question<Answer>,
  remember: Remember = (_, ask) => ask(),
): Promise<Reply<Answer>> {
  function answerTo(prompt: string, earlier?: Message): Promise<Message> {
    const whole = earlier ? `${question.prompt}\n${prompt}` : prompt;
    let thread = earlier?.thread;
    const job: TurnJob = {
      ...agent,
      shownTree: question.tree && treeData(question.tree),
      // To run the work that it is shown, it may have to build it.
      access: question.mayGoOn ?? (question.tree ? 'write' : 'read'),
      onlyAnswers: !question.mayGoOn,
      schemaInPrompt: Boolean(question.mayGoOn),
      prompt: thread ? prompt : whole,
      thread: thread ? { id: thread, promptAfresh: whole } : undefined,
      replySchema: question.replySchema,
    };
    return remember(whole, async () => {
      const result = await takeTurn(turns, job, (opened) => {
        thread = opened;
      });
      return { message: result.ending === 'finished' ? result.message.slice(0, MAX_ANSWER_CHARACTERS) : '', thread };
    });
  }

  const read = ({ message, thread }: Message, last: boolean): Reply<Answer> => {
    const reply = replyIn(message, question.bare);
    if (!reply) return { error: message ? 'it is not a JSON object' : 'there was none' };
    return { ...question.read(reply, last), thread };
  };
  const first = await answerTo(question.prompt);
  const reading = read(first, false);
  return 'answer' in reading ? reading : read(await answerTo(secondAsking(reading.error), first), true);
}

/** Asks a run's lead or reviewer. An answer that is in the journal is not asked for again. */
export function askAgent<Answer>(
  run: Run,
  role: 'lead' | 'reviewer',
  agent: AgentChoice,
  question: Question<Answer>,
): Promise<Reply<Answer>> {
  const { journal, state, location } = run;
  return askTwice(
    run,
    { ...agent, caller: { role }, logPath: roleLogPath(location, role), cacheKey: cacheKeyOf(state) },
    question,
    async (prompt, ask) => {
      const asked = (question.keptUnder ?? question.prompt) + prompt.slice(question.prompt.length);
      const key = shortDigest(JSON.stringify([role, question.occasion, asked]));
      const known = state.answers.get(key);
      if (known) return known;
      question.beforeAsking?.();
      journal.record({ type: 'asked', role });
      const answer = await ask();
      journal.record({ type: 'answered', question: key, ...answer });
      return answer;
    },
  );
}
