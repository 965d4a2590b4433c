// After each tool call, Codex and Claude Code run a hook whose output joins the thread. That is how the user's message
// reaches a working agent: no command is cut off, and no request is sent twice.
import { jsonObject } from '../support/json.ts';
import { shellWord } from '../support/text.ts';
import type { AgentRequest } from './agent-proxy.ts';
import type { AgentMail } from './contract.ts';
import { HOOK_URL_VARIABLE } from './hook.ts';

/** Names a file that is there only while a message waits. So the usual call of the hook does not have to start Node. */
export const MESSAGE_FLAG_VARIABLE = 'FAK_MESSAGE_FLAG';
/** What the hook appends to the address of the PreToolUse hook. */
export const MESSAGES_PATH = '/messages';

const SCRIPT = [
  `process.stdin.pipe(require("http").request(process.env.${HOOK_URL_VARIABLE}+"${MESSAGES_PATH}",`,
  '{method:"POST",agent:false},(reply)=>reply.pipe(process.stdout)))',
].join('');
const FETCH = `NODE_OPTIONS= ${[process.execPath, '-e', SCRIPT].map(shellWord).join(' ')}`;

/** It never fails. A message that it does not bring starts the worker's next attempt. */
export const MESSAGE_HOOK_COMMAND = `if [ -s "$${MESSAGE_FLAG_VARIABLE}" ]; then ${FETCH}; else cat >/dev/null; fi; exit 0`;

export function serveMessages({ body, response }: AgentRequest, mail: AgentMail | undefined): void {
  const sent = jsonObject<{ hook_event_name?: unknown; agent_id?: unknown }>(body.toString());
  // A sub-agent has a thread of its own, which ends with its report.
  const additionalContext = sent && !sent.agent_id && mail?.takeNew();
  if (!additionalContext) return response.send(204);
  const hookSpecificOutput = { hookEventName: sent.hook_event_name, additionalContext };
  response.send(200, {}, JSON.stringify({ hookSpecificOutput }));
}
