import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { errorCode } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { LONGEST_TIMER_MS } from '../support/timers.ts';
import type { AgentResponse } from './agent-response.ts';
import { decoded, readBody } from './body.ts';
import { withCacheKey } from './cache-key.ts';
import type {
  AgentBudget,
  EndpointOptions,
  Ledger,
  RefusalCause,
  Reservation,
  ServerOptions,
  Timing,
} from './contract.ts';
import { credentialKind, withoutCredentials } from './credentials.ts';
import { errorText, type Fault, faultOfStatus, isUnreadableThread } from './faults.ts';
import { agentBudget } from './limiter.ts';
import { type Cost, Meter } from './meter.ts';
import { readPrompt } from './prompt.ts';
import { relay } from './relay.ts';
import { RetryPolicy } from './retry-policy.ts';
import {
  forwardedHeaders,
  isLocalUrl,
  type Upstream,
  type UpstreamRequest,
  upstreamHeaders,
  upstreamUrl,
} from './upstream.ts';

const COSTS_NOTHING = /\/(?:messages\/count_tokens|responses\/input_tokens)$/;
const MAX_ERROR_BYTES = 1024 * 1024;
const FREE: Cost = { usage: { input: 0, cached: 0, output: 0 }, estimated: false };

/** What the proxies of all agents share. */
export interface SharedParts extends Ledger {
  options: ServerOptions;
  timing: Timing;
  upstream: Upstream;
}

/** An agent's request. `path` and `search` are what it appended to its base URL. */
export interface AgentRequest {
  request: IncomingMessage;
  response: AgentResponse;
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
  sawModelRequest = false;
  replyCount = 0;
  readonly #shared: SharedParts;
  readonly #agent: EndpointOptions & AgentBudget;
  readonly #retries: RetryPolicy;
  #isDismissed = false;

  constructor(shared: SharedParts, endpoint: EndpointOptions) {
    this.#shared = shared;
    this.#agent = agentBudget(endpoint);
    this.#retries = new RetryPolicy(shared.timing, shared.options.waitForQuota);
  }

  refusal(): RefusalCause | undefined {
    return this.#agent.refusal?.cause ?? (this.#retries.loginRefused ? 'auth' : undefined);
  }

  dismiss(): void {
    this.#isDismissed = true;
  }

  /** An agent that cannot refresh its login just exits, so a refused login is only certain now. */
  close(): void {
    const { loginRefused } = this.#retries;
    // One that we ended has not given up: it may have renewed the login, and had no time to ask again.
    if (loginRefused && !this.#isDismissed) this.#shared.limiter.halt('auth', loginRefused);
  }

  async serve(call: AgentRequest): Promise<void> {
    if (this.#isDismissed) return call.response.refuse('This turn is over.');
    const { method = 'GET' } = call.request;
    const { headers: asked, body } = withCacheKey(call.request.headers, call.body, this.#agent.cacheKey);
    const headers = (await this.#agent.editHeaders?.(asked, call.path, body, method)) ?? asked;
    const url = upstreamUrl(await this.#agent.upstream(headers), call.path, call.search);
    const { runId, labels } = this.#shared.options;
    const outgoing = {
      url,
      method,
      headers: upstreamHeaders(url, headers, runId, this.#agent.caller, labels),
      body,
      silenceMs: this.#allowedSilence(url),
      signal: call.response.signal,
    };
    const free = method === 'GET' || method === 'HEAD' || COSTS_NOTHING.test(call.path);
    return free ? this.#forwardFree(call, outgoing) : this.#forwardMetered(call, outgoing);
  }

  /** Forwards a GET for something under `base`, a service other than the model's. */
  async lookUp(call: AgentRequest, base: URL): Promise<void> {
    const { request, response, path, search } = call;
    if (request.method !== 'GET' || !path.startsWith(base.pathname)) return response.send(404);
    return this.#forwardFree(call, {
      url: upstreamUrl(base.origin, path, search),
      method: 'GET',
      headers: forwardedHeaders(request.headers),
      body: Buffer.alloc(0),
      silenceMs: this.#shared.timing.silence,
      signal: response.signal,
    });
  }

  #allowedSilence(url: URL): number {
    const { silence, localSilence } = this.#shared.timing;
    const wanted = Math.max(isLocalUrl(url) ? localSilence : silence, this.#agent.silenceMs ?? 0);
    // A reply that is not streamed gets twice as long, which must still fit a timer.
    return Math.min(wanted, LONGEST_TIMER_MS / 2);
  }

  /** Forwards a request that costs no tokens. Agents work without these, so a failure is not retried and halts nothing. */
  async #forwardFree({ response }: AgentRequest, outgoing: UpstreamRequest): Promise<void> {
    const refusal = this.#shared.limiter.refusalOf(this.#agent);
    if (refusal) return response.refuse(refusal.detail);
    this.#shared.recorder.lookedUp(this.#agent.caller);
    const result = await this.#shared.upstream.send(outgoing);
    if ('error' in result) return response.send(502);
    const { reply } = result;
    const status = reply.statusCode ?? 502;
    if (status >= 400) return response.send(status, headersForDecoded(reply), await readErrorText(reply, outgoing));
    const body = await readBody(reply).catch(() => undefined);
    if (body) response.send(status, forwardedHeaders(reply.headers), body);
    else response.send(502);
  }

  async #forwardMetered(call: AgentRequest, outgoing: UpstreamRequest): Promise<void> {
    const { request, response, body } = call;
    this.sawModelRequest = true;
    const { signal } = response;
    const { limiter } = this.#shared;
    const prompt = await readPrompt(body, request.headers, this.#agent.caller);
    const { origin: provider, host } = outgoing.url;
    const silenceMs = outgoing.silenceMs * (prompt.streams ? 1 : 2);
    if (prompt.streams) response.keepAlive(this.#shared.timing.keepAlive);
    do {
      const reservation = await limiter.reserve({
        agent: this.#agent,
        prompt,
        provider,
        signal,
        cut: () => response.cut(),
      });
      if (!reservation) return;
      if ('cause' in reservation) return response.refuse(reservation.detail);
      const failure = await this.#send(call, { ...outgoing, silenceMs }, reservation);
      if (!failure || signal.aborted) return;
      const detail = oneLine(withoutCredentials(failure.fault.detail, outgoing.headers));
      const credential = credentialKind(outgoing.headers);
      const failed = { thread: prompt.thread, host, credential, workedMs: failure.workedMs ?? 0 };
      const decision = this.#retries.decide({ ...failure.fault, detail }, failed);
      if (decision.step === 'tell-agent') {
        await this.#agent.renewLogin?.(outgoing.headers, signal);
        // An agent that was stopped meanwhile has not given up on its login.
        return signal.aborted ? this.#retries.forget(prompt.thread) : failure.passOn?.();
      }
      if (decision.step === 'pause') limiter.pause(provider, decision.cause, decision.until);
      else {
        this.#agent.refusal ??= decision;
        limiter.halt(decision.cause, decision.detail);
      }
    } while (!response.started);
    response.cut();
  }

  /** Sends the request once, and charges its reservation whatever happens. */
  async #send(call: AgentRequest, outgoing: UpstreamRequest, reservation: Reservation): Promise<Failure | undefined> {
    const { thread } = reservation;
    const meter = new Meter(call.response.format);
    const chargeBroken = (): void => {
      const cost = meter.cost(this.#retries.unpaidInput(thread, reservation.estimate));
      this.#retries.charged(thread, cost.usage.input - cost.usage.cached);
      reservation.charge(cost, false);
    };
    const result = await this.#shared.upstream.send(outgoing);
    if ('error' in result) {
      if (result.delivered) chargeBroken();
      else reservation.charge(FREE, false);
      return { fault: { cause: 'provider', detail: result.error.message || (errorCode(result.error) ?? 'no reply') } };
    }
    const { reply } = result;
    if ((reply.statusCode ?? 0) >= 300) {
      const text = await readErrorText(reply, outgoing);
      reservation.charge(FREE, false);
      return this.#httpError(call, reply, text, thread);
    }
    const onProgress = (): void | Promise<void> => reservation.update(meter.cost(reservation.estimate));
    const onComplete = (): void => {
      if (!meter.failed) this.replyCount++;
      this.#retries.forget(thread);
      reservation.charge(meter.cost(reservation.estimate), !meter.failed);
    };
    try {
      return await relay({ reply, response: call.response, meter, onProgress, onComplete });
    } finally {
      if (!meter.ended || meter.fault) chargeBroken();
    }
  }

  /** Gives the failure if it is the provider's. An error that is the request's own goes to the agent. */
  #httpError({ response }: AgentRequest, reply: IncomingMessage, text: string, thread: string): Failure | undefined {
    const status = reply.statusCode ?? 502;
    const passOn = (): void => response.send(status, headersForDecoded(reply), text);
    const isUnreadable = isUnreadableThread(status, text);
    const fault = !isUnreadable && faultOfStatus(status, reply.headers, text);
    if (fault) return { fault, passOn };
    this.#retries.forget(thread);
    if (isUnreadable) {
      // The server's own words quote the tool call, and could be taken for another kind of error.
      response.sendError(
        { status: 400, type: 'invalid_request_error' },
        'The server cannot parse an earlier tool call.',
      );
    } else if (status === 404 && response.format.retriesNotFound) {
      response.refuse(`The provider has no such model or address (HTTP 404: ${oneLine(errorText(text), 300)}).`);
    } else passOn();
    return undefined;
  }
}

function headersForDecoded(reply: IncomingMessage): IncomingHttpHeaders {
  const { 'content-encoding': _, ...headers } = forwardedHeaders(reply.headers);
  return headers;
}

/**
 * The body of an error without the request's credentials, since the agent writes it into its log. It is empty when the
 * body is cut, huge or unreadable. The status is enough then.
 */
async function readErrorText(reply: IncomingMessage, request: UpstreamRequest): Promise<string> {
  const stream = await decoded(reply, reply.headers['content-encoding']);
  const body = await readBody(stream ?? reply, MAX_ERROR_BYTES).catch(() => undefined);
  return stream && body ? withoutCredentials(body.toString(), request.headers) : '';
}
