import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { errorCode } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import type { Answer } from './answer.ts';
import { decoded, readBody } from './body.ts';
import { Budget } from './budget.ts';
import type { AdmissionRequest, GatewayOptions, RefusalCause, Timing } from './contract.ts';
import { carriesLogin, withoutCredentials } from './credentials.ts';
import { type Fault, faultOfStatus } from './faults.ts';
import type { AgentBudget, Gate, Ticket } from './gate.ts';
import { type Charge, Meter } from './meter.ts';
import { readPrompt } from './prompt.ts';
import type { Records } from './records.ts';
import { relay } from './relay.ts';
import { RetryPolicy } from './retry-policy.ts';
import { crossingHeaders, type Upstream, type UpstreamRequest, upstreamHeaders, upstreamUrl } from './upstream.ts';

const COSTS_NOTHING = /\/(?:messages\/count_tokens|responses\/input_tokens)$/;
const MAX_ERROR_BYTES = 1024 * 1024;
const FREE: Charge = { usage: { input: 0, cached: 0, output: 0 }, estimated: false };

/** What all the passages of a gateway share. */
export interface Shared {
  options: GatewayOptions;
  timing: Timing;
  gate: Gate;
  records: Records;
  upstream: Upstream;
}

/** An agent's request. `path` and `search` are what it appended to its base URL. */
export interface Call {
  request: IncomingMessage;
  answer: Answer;
  path: string;
  search: string;
  body: Buffer;
}

interface Failure {
  fault: Fault;
  workedMs?: number;
  /** Gives the agent the provider's own answer. */
  passOn?: () => void;
}

/** One agent's requests on their way to its provider and back. */
export class AgentProxy {
  readonly #shared: Shared;
  readonly #account: AgentBudget;
  readonly #setbacks: RetryPolicy;

  constructor(shared: Shared, admission: AdmissionRequest) {
    this.#shared = shared;
    this.#account = { ...admission, budget: new Budget(admission.allowance ?? Number.POSITIVE_INFINITY) };
    this.#setbacks = new RetryPolicy(shared.timing, shared.options.waitForQuota);
  }

  refusal(): RefusalCause | undefined {
    return this.#account.refusal?.cause ?? (this.#setbacks.loginRefused ? 'auth' : undefined);
  }

  /** An agent that cannot refresh its login ends without another request, so this is when that shows. */
  close(): void {
    if (this.#setbacks.loginRefused) this.#shared.gate.halt('auth', this.#setbacks.loginRefused);
  }

  serve(call: Call): Promise<void> {
    const { method = 'GET', headers } = call.request;
    const outgoing = {
      url: upstreamUrl(this.#account.upstream(headers), call.path, call.search),
      method,
      headers: upstreamHeaders(headers, this.#shared.options.runId, this.#account.caller),
      body: call.body,
      silenceMs: this.#shared.timing.silence,
      signal: call.answer.signal,
    };
    const free = method === 'GET' || method === 'HEAD' || COSTS_NOTHING.test(call.path);
    return free ? this.#lookUp(call, outgoing) : this.#ask(call, outgoing);
  }

  /** The agents get along without these, so a failure is theirs to see and says nothing about the provider. */
  async #lookUp({ answer }: Call, outgoing: UpstreamRequest): Promise<void> {
    const refusal = this.#shared.gate.refusalOf(this.#account);
    if (refusal) return answer.refuse(refusal.detail);
    this.#shared.records.lookedUp(this.#account.caller);
    const result = await this.#shared.upstream.send(outgoing);
    const body = 'reply' in result && (await readBody(result.reply).catch(() => undefined));
    if (body) answer.send(result.reply.statusCode ?? 502, crossingHeaders(result.reply.headers), body);
    else answer.send(502);
  }

  async #ask(call: Call, outgoing: UpstreamRequest): Promise<void> {
    const { request, answer, body } = call;
    const { signal } = answer;
    const { gate } = this.#shared;
    const prompt = await readPrompt(body, request.headers, this.#account.caller);
    const { origin: provider, host } = outgoing.url;
    const silenceMs = outgoing.silenceMs * (prompt.streams ? 1 : 2);
    if (prompt.streams) answer.keepAlive(this.#shared.timing.keepAlive);
    do {
      const ticket = await gate.enter({ account: this.#account, prompt, provider, signal });
      if (!ticket) return;
      if ('cause' in ticket) return answer.refuse(ticket.detail);
      const failure = await this.#attempt(call, { ...outgoing, silenceMs }, ticket, prompt.thread);
      if (!failure || signal.aborted) return;
      const detail = oneLine(withoutCredentials(failure.fault.detail, request.headers));
      const login = carriesLogin(request.headers);
      const circumstances = { thread: prompt.thread, host, login, workedMs: failure.workedMs ?? 0 };
      const remedy = this.#setbacks.remedy({ ...failure.fault, detail }, circumstances);
      if (remedy.step === 'tell-agent') return failure.passOn?.();
      if (remedy.step === 'pause') gate.pause(provider, remedy.cause, remedy.until);
      else {
        this.#account.refusal ??= remedy;
        gate.halt(remedy.cause, remedy.detail);
      }
    } while (!answer.begun);
    answer.cut();
  }

  /** Sends the request once and settles its ticket, whatever happens. */
  async #attempt(call: Call, outgoing: UpstreamRequest, ticket: Ticket, thread: string): Promise<Failure | undefined> {
    const meter = new Meter(this.#account.wire);
    const settleBroken = (): void => {
      const charge = meter.charge(this.#setbacks.unpaidInput(thread, ticket.estimate));
      this.#setbacks.charged(thread, charge.usage.input - charge.usage.cached);
      ticket.settle(charge, false);
    };
    const result = await this.#shared.upstream.send(outgoing);
    if ('error' in result) {
      if (result.delivered) settleBroken();
      else ticket.settle(FREE, false);
      return { fault: { cause: 'provider', detail: result.error.message || (errorCode(result.error) ?? 'no reply') } };
    }
    const { reply } = result;
    if ((reply.statusCode ?? 0) >= 300) {
      const text = await readErrorText(reply);
      ticket.settle(FREE, false);
      return this.#httpError(call, reply, text, thread);
    }
    const onWhole = (): void => {
      this.#setbacks.overcome(thread);
      ticket.settle(meter.charge(ticket.estimate), !meter.failed);
    };
    try {
      return await relay({ reply, answer: call.answer, meter, onWhole });
    } finally {
      if (!meter.ended || meter.fault) settleBroken();
    }
  }

  #httpError({ request, answer }: Call, reply: IncomingMessage, text: string, thread: string): Failure | undefined {
    const status = reply.statusCode ?? 502;
    const { 'content-encoding': _, ...headers }: IncomingHttpHeaders = crossingHeaders(reply.headers);
    // The agent writes what it is told into its log.
    const passOn = (): void => answer.send(status, headers, withoutCredentials(text, request.headers));
    const fault = faultOfStatus(status, reply.headers, text);
    if (fault) return { fault, passOn };
    this.#setbacks.overcome(thread);
    passOn();
    return undefined;
  }
}

/** The status alone will do when the body is cut, huge or unreadable. */
async function readErrorText(reply: IncomingMessage): Promise<string> {
  const stream = await decoded(reply, reply.headers['content-encoding']);
  const body = await readBody(stream ?? reply, MAX_ERROR_BYTES).catch(() => undefined);
  return stream && body ? body.toString() : '';
}
