import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import { MAX_BODY_BYTES, parseJson } from './body.ts';
import type { WireFormat } from './contract.ts';
import { BYTES_PER_TOKEN } from './estimator.ts';
import { addUsage, type Usage } from './events.ts';
import { type Fault, faultOfEvent } from './faults.ts';

interface ReportedUsage {
  input_tokens?: unknown;
  output_tokens?: unknown;
  /** Responses: a part of `input_tokens`. */
  input_tokens_details?: { cached_tokens?: unknown } | null;
  /** Messages: both come on top of `input_tokens`. */
  cache_read_input_tokens?: unknown;
  cache_creation_input_tokens?: unknown;
  /** Messages: every pass of a reply. The totals leave out those that compact the context. */
  iterations?: unknown;
}

/** A stream's event or a whole JSON reply, of either wire. */
interface ReplyPart {
  type?: unknown;
  usage?: ReportedUsage | null;
  error?: unknown;
  delta?: unknown;
  response?: ReplyPart | null;
  message?: ReplyPart | null;
}

export interface Cost {
  usage: Usage;
  estimated: boolean;
}

const LAST_EVENT = /^(?:response\.(?:completed|incomplete|failed|done)|message_stop|error)$/;

function count(value: unknown): number {
  return typeof value === 'number' && value > 0 && Number.isFinite(value) ? Math.ceil(value) : 0;
}

function usageOf(wire: WireFormat, reported: ReportedUsage): Usage {
  const [input, output] = [count(reported.input_tokens), count(reported.output_tokens)];
  if (wire === 'responses') {
    return { input, cached: Math.min(input, count(reported.input_tokens_details?.cached_tokens)), output };
  }
  const cached = count(reported.cache_read_input_tokens);
  const usage = { input: input + cached + count(reported.cache_creation_input_tokens), cached, output };
  const passes = (Array.isArray(reported.iterations) ? reported.iterations : []) as (ReportedUsage & ReplyPart)[];
  for (const pass of passes.filter((each) => each?.type === 'compaction' || each?.type === 'advisor_message')) {
    addUsage(usage, usageOf(wire, pass));
  }
  return usage;
}

function deltaLength(delta: unknown): number {
  if (typeof delta === 'string') return delta.length;
  const { text, thinking, partial_json } = (delta ?? {}) as Record<string, unknown>;
  return [text, thinking, partial_json].find((value) => typeof value === 'string')?.length ?? 0;
}

/** Reads the usage, the end and the errors of one 2xx reply as it passes, be it a stream or one JSON document. */
export class Meter {
  /** The reply's last event has come. */
  ended = false;
  /** That event was an error: a `fault`, or else one that is the request's own. */
  failed = false;
  fault: Fault | undefined;
  readonly #wire: WireFormat;
  readonly #decoder = new StringDecoder();
  readonly #events = createParser({ onEvent: ({ data }) => this.#event(data), maxBufferSize: MAX_BODY_BYTES });
  #format: 'stream' | 'document' | undefined;
  #document = '';
  readonly #reported: ReportedUsage = {};
  #outputIsFinal = false;
  #deltaBytes = 0;
  #itemBytes = 0;

  constructor(wire: WireFormat) {
    this.#wire = wire;
  }

  /** Throws when one event or document passes the size limit. */
  feed(chunk: Buffer): void {
    const text = this.#decoder.write(chunk);
    // Not every server labels its stream, so the first character decides.
    if (!this.#format && text.trim()) this.#format = text.trimStart().startsWith('{') ? 'document' : 'stream';
    if (this.#format === 'stream') this.#events.feed(text);
    else this.#document += text;
    if (this.#document.length > MAX_BODY_BYTES) throw new Error('the reply is too large');
  }

  /** Call when the provider has closed the reply in good order. */
  finish(): void {
    if (this.ended) return;
    if (this.#format === 'stream') {
      this.#events.feed('\n\n');
      this.ended ||= this.#wire === 'messages' && this.#outputIsFinal;
      return;
    }
    const reply = parseJson<ReplyPart>(this.#document);
    this.#itemBytes = this.#document.length;
    if (!reply) return;
    this.ended = true;
    this.#report(reply.usage, true);
    if (reply.error) this.#fail(reply.error);
  }

  /** What the reply cost. Where the provider did not say, `inputEstimate` and the size of the output stand in. */
  cost(inputEstimate: number): Cost {
    const usage = usageOf(this.#wire, this.#reported);
    const { input, cached, output } = usage;
    if (input > 0 && this.#outputIsFinal) return { usage, estimated: false };
    const seen = Math.ceil(Math.max(this.#deltaBytes, this.#itemBytes) / BYTES_PER_TOKEN);
    const outputEstimate = this.#outputIsFinal && output > 0 ? output : Math.max(1, output, seen);
    return { usage: { input: input || inputEstimate, cached, output: outputEstimate }, estimated: true };
  }

  #event(data: string): void {
    const event = parseJson<ReplyPart>(data);
    if (!event || this.ended) return;
    const type = typeof event.type === 'string' ? event.type : event.error ? 'error' : '';
    this.ended = LAST_EVENT.test(type);
    this.#deltaBytes += deltaLength(event.delta);
    if (type === 'response.output_item.done') this.#itemBytes += data.length;
    this.#report(event.response?.usage ?? event.message?.usage ?? event.usage, this.ended || type === 'message_delta');
    if (type === 'error') this.#fail(event.error ?? event);
    if (type === 'response.failed') this.#fail(event.response?.error);
  }

  #fail(error: unknown): void {
    this.failed = true;
    this.fault = faultOfEvent(error);
  }

  /** Counts are running totals, and a later event may leave out, or null, those that it has nothing to say about. */
  #report(reported: ReportedUsage | null | undefined, final: boolean): void {
    if (!reported) return;
    Object.assign(this.#reported, Object.fromEntries(Object.entries(reported).filter(([, value]) => value)));
    this.#outputIsFinal ||= final && typeof reported.output_tokens === 'number';
  }
}
