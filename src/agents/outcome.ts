import type { AgentEndpoint, RefusalCause } from '../gateway/contract.ts';
import { errorText } from '../gateway/faults.ts';
import type { Exit } from '../process/supervise.ts';
import { oneLine } from '../support/text.ts';
import type { TurnResult } from './contract.ts';
import { LoopWatch, MAX_REPEATS } from './loop-watch.ts';
import type { Progress } from './vendor.ts';

const TAIL_LENGTH = 2000;
const THREAD_TOO_LONG =
  /context.(window|length)|ran out of room|prompt is too long|too large|maximum (context )?length|exceeds the available context/i;
const NO_LOGIN = /not logged in|\/login|log in again|sign in again|refresh token|missing environment variable/i;
const PROVIDER_FAULT = /^API Error(?!: 4)|stream disconnected|high demand|at capacity/i;
const REFUSED_SETTING = /\bmodel\b|reasoning.effort|unsupported (parameter|value)/i;
const REFUSED_CONTENT = /invalid_prompt|policy|flagged|content.filter|moderation|safety/i;
const NOT_FOUND = /\(HTTP 404\b/;
const BROKEN_SANDBOX = /^(bwrap|sandbox-exec): |^Sandbox is required but failed to initialize/;

export function outputTail(output: string): string {
  return output.trimEnd().slice(-TAIL_LENGTH);
}

export function sandboxFailure(output: string): TurnResult {
  const detail = `The agent's sandbox could not start: ${oneLine(output.trimEnd().split('\n').at(-1) ?? '', 1000)}`;
  return { ending: 'unable', cause: 'environment', detail, tail: outputTail(output) };
}

/** How a turn ends when the gateway has turned its agent away. */
export function refusedResult(cause: RefusalCause): TurnResult {
  if (cause !== 'allowance') return { ending: 'stopped' };
  return { ending: 'failed', detail: 'It used up its own max_tokens.', final: true };
}

/** What an agent's stream has told so far. */
export class TurnState {
  thread: string | undefined;
  message = '';
  worked = false;
  /** The gateway saw a reply. The stream shows nothing of one that holds only a broken tool call. */
  gotReply = false;
  ending: Progress['ending'];
  readonly loop = new LoopWatch();
  #sandboxError: string | undefined;
  #ranCommand = false;

  take({ thread, worked, message, ending, command }: Progress): void {
    this.thread = thread ?? this.thread;
    this.worked ||= worked ?? false;
    this.message = message ?? this.message;
    this.ending = ending ?? this.ending;
    if (command?.failed && BROKEN_SANDBOX.test(command.output)) this.#sandboxError = command.output;
    else if (command) this.#ranCommand = true;
  }

  /** Set when the agent's own sandbox let none of its commands start. Its turn ends well all the same. */
  get sandboxError(): string | undefined {
    return this.#ranCommand ? undefined : this.#sandboxError;
  }
}

/** What the agent printed beside its events. Only the end of its output is kept, which may start within an event. */
function plainLines({ output }: Exit): string[] {
  const isEvent = (line: string, index: number): boolean => /^\s*\{/.test(line) || (index === 0 && line.endsWith('}'));
  return output.split('\n').filter((line, index) => line.trim() && !isEvent(line, index));
}

function failureReason({ ending }: TurnState, exit: Exit): string {
  if (ending?.finished) return '';
  const lines = plainLines(exit);
  const error = ending?.error ?? lines.findLast((line) => /error/i.test(line)) ?? lines.at(-1) ?? '';
  return oneLine(errorText(error), 400);
}

/** Why a turn's first request was not taken: for its `length`, or for a `form` that the server cannot read. */
export type Unread = 'length' | 'form';

/** Set when the model never got to reply, and neither the prompt's content nor a setting is why. */
export function whyUnread(state: TurnState, exit: Exit, endpoint: AgentEndpoint): Unread | undefined {
  const { worked, ending } = state;
  if (worked || exit.cut || ending?.finished || endpoint.refusal()) return undefined;
  const reason = failureReason(state, exit);
  if (THREAD_TOO_LONG.test(reason)) return 'length';
  if (state.gotReply) return undefined;
  const hasOtherCause = [REFUSED_SETTING, NOT_FOUND, NO_LOGIN].some((cause) => cause.test(reason));
  return ending?.status === 400 && !hasOtherCause && !REFUSED_CONTENT.test(ending.error) ? 'form' : undefined;
}

export function bypassDetail(title: string): string {
  return `${title} turned to a model without passing fak's gateway, so it was stopped, and anything that it spent is not counted. Look for managed settings, or a wrapper script, that fix its provider.`;
}

/** Says how a turn ended, and whose fault that is. */
export function turnResultOf(title: string, state: TurnState, exit: Exit, endpoint: AgentEndpoint): TurnResult {
  const { ending, sandboxError } = state;
  const refusal = endpoint.refusal();
  if (endpoint.bypassed.aborted) return { ending: 'unable', cause: 'environment', detail: bypassDetail(title) };
  if (exit.unstarted || sandboxError) return sandboxFailure(sandboxError ?? exit.output);
  // A finished turn is paid for, so it counts even if the run stopped before the agent exited.
  if (ending?.finished) return { ending: 'finished', message: state.message };
  if (refusal) return refusedResult(refusal);
  if (exit.cut) return { ending: 'stopped' };
  if (state.loop.stuckOn !== undefined) {
    const detail = `It ran one command ${MAX_REPEATS} times in a row, with the same output: ${oneLine(state.loop.stuckOn, 200)}`;
    return { ending: 'failed', detail };
  }

  const tail = outputTail(plainLines(exit).join('\n')) || undefined;
  const reason = failureReason(state, exit);
  const unable = (cause: 'auth' | 'provider' | 'environment', what: string, remedy?: string): TurnResult => {
    const said = `${what}: ${reason || `exit ${exit.code}`}`;
    return { ending: 'unable', cause, detail: remedy ? `${said.replace(/\.$/, '')}. ${remedy}` : said, tail };
  };
  const unread = whyUnread(state, exit, endpoint);
  if (unread === 'length') {
    const remedy = `${title}'s own instructions count too, so give the model a larger context, or choose another with --model.`;
    return unable('environment', `The task is too long for ${title}'s model`, remedy);
  }
  if (unread === 'form') {
    // Without a model's name, Codex assumes OpenAI's newest, and sends its tools in a form that only OpenAI reads.
    const remedy = 'If it is a server of your own, name its model with --model.';
    return unable('environment', `The provider cannot read ${title}'s request`, remedy);
  }
  if (THREAD_TOO_LONG.test(reason)) return { ending: 'failed', detail: `${title} gave up: ${reason}`, final: true };
  if (ending?.status === 401 || NO_LOGIN.test(reason)) return unable('auth', `${title} has no working login`);
  // Any other 400 is about this one thread, and must not hold up the rest of the run.
  const refusedForAll = ending?.status === 400 ? REFUSED_SETTING.test(reason) : ending?.status !== undefined;
  // Waiting does not help with a model or an address that does not exist.
  if (ending?.status === 404 || NOT_FOUND.test(reason)) return unable('environment', `${title} cannot use its model`);
  if (refusedForAll || PROVIDER_FAULT.test(reason)) return unable('provider', `The provider did not serve ${title}`);
  if (!state.thread) return unable('environment', `${title} could not start`);
  const detail = ending
    ? `${title} gave up: ${reason}`
    : `${title} exited with ${exit.code} before it finished its turn.`;
  return { ending: 'failed', detail, tail };
}
