import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { beginTurn, endTurn } from '../../app/verify/agent-turn.ts';
import { CHILD_MARKER } from '../../sandbox/environment.ts';
import { EXIT, usageError } from '../../support/errors.ts';
import { jsonObject } from '../../support/json.ts';
import { errorText } from '../../view/error-text.ts';
import { interruptible } from '../interruption.ts';
import { printJson } from '../output.ts';

export const usage = '';
export const details = `
It reads the agent's hook event on stdin. When the agent wants to finish and has changed a file since your prompt,
it runs \`fak verify\`, and sends the agent back at most once. It is feedback and not a gate: if it fails, the agent
stops as usual. The plugin installs it.`;
export const examples = [['fak hook', 'As the Stop and UserPromptSubmit hook of Claude Code or Codex']];
export const options = {};

const HookEvent = z
  .object({ session_id: z.string(), cwd: z.string(), hook_event_name: z.string(), stop_hook_active: z.boolean() })
  .partial();

/** What the agent is told, or its user. Undefined lets it stop without a word. */
async function answerToStop(session: string, wasSentBack: boolean): Promise<object | undefined> {
  const fault = await interruptible((signal) => endTurn(session, signal));
  if (!fault) return undefined;
  const { verificationForModel } = await import('../../view/for-model.ts');
  // It is sent back once, so that this can never loop.
  if (wasSentBack) return { systemMessage: `fak verify: ${verificationForModel(fault)}` };
  const advice = 'Mend this before you finish. If it was meant, or is not your doing, tell the user so.';
  return { decision: 'block', reason: `fak ran the tests on your change.\n${verificationForModel(fault)}\n${advice}` };
}

/** Both agents take exit 2 as a block, and show any other failure at each turn, so a failure is only a message. */
export async function run(): Promise<number> {
  const event = process.stdin.isTTY ? undefined : HookEvent.safeParse(jsonObject(await text(process.stdin))).data;
  if (!event)
    throw usageError("This command reads an agent's hook event on stdin. To judge a change yourself, use fak verify.");
  if (process.env[CHILD_MARKER]) return EXIT.ok;
  const { session_id: session = '' } = event;
  try {
    if (event.cwd) process.chdir(event.cwd);
    if (event.hook_event_name === 'UserPromptSubmit') await beginTurn(session);
    else {
      const answer = await answerToStop(session, event.stop_hook_active === true);
      if (answer) printJson(answer);
    }
  } catch (error) {
    printJson({ systemMessage: `fak could not verify the change: ${errorText(error)}` });
  }
  return EXIT.ok;
}
