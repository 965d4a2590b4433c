import { jsonObject } from '../support/json.ts';
import { oneLine, shellWord } from '../support/text.ts';
import type { AgentRequest, SharedParts } from './agent-proxy.ts';
import type { Caller } from './events.ts';

/** The address is in a variable, which commands do not get. In a command line or a settings file they could read it. */
export const HOOK_URL_VARIABLE = 'FAK_HOOK_URL';

const ALLOWED = 204;
/** Codex lets a call run when its hook times out, so the hook gives up first. It outwaits a suspended run. */
const HOOK_LIMIT_MS = 10 * 24 * 3_600_000;

// Inline, because the hook runs where fak's own files may be hidden.
const HOOK_SCRIPT = [
  'const fail=(why)=>{console.error("fak could not judge this call, so it did not run: "+why);process.exit(2)};',
  `setTimeout(fail,${HOOK_LIMIT_MS},"no answer");`,
  `process.stdin.pipe(require("http").request(process.env.${HOOK_URL_VARIABLE},{method:"POST",agent:false},(reply)=>`,
  `reply.on("end",()=>process.exit(reply.statusCode===${ALLOWED}?0:2)).pipe(process.stderr))`,
  '.on("error",(error)=>fail(error.message)))',
].join('');

/** The PreToolUse hook, which posts its stdin to the gateway. Only exit 2 denies a call, so every failure becomes that. */
export const HOOK_COMMAND = `NODE_OPTIONS= ${[process.execPath, '-e', HOOK_SCRIPT].map(shellWord).join(' ')} || exit 2`;

/** Judges and records the tool call that a PreToolUse hook sent. */
export async function serveHook({ body, response }: AgentRequest, caller: Caller, shared: SharedParts): Promise<void> {
  const sent = jsonObject<{ tool_name?: unknown; tool_input?: unknown }>(body.toString());
  const tool = typeof sent?.tool_name === 'string' ? sent.tool_name : undefined;
  const call = { tool: oneLine(tool ?? 'unknown'), input: sent?.tool_input };
  const unreadable = { rule: 'unreadable', reason: 'the hook was not given a tool call', code: 'MALFORMED' } as const;
  const denial = await shared.judge(caller, call, tool ? undefined : unreadable);
  if (!denial) return response.send(ALLOWED);
  const advice = 'No part of it ran. Go on with the task without it, and do not look for another way to do the same.';
  response.send(403, {}, `fak denied this call by its rule "${denial.rule}": ${denial.reason}. ${advice}\n`);
}
