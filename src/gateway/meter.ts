import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import { jsonObject } from '../support/json.ts';
import { MAX_BODY_BYTES } from './body.ts';
import { BYTES_PER_TOKEN } from './estimator.ts';
import type { Usage } from './events.ts';
import { type Fault, faultOfEvent } from './faults.ts';
import type { Format } from './formats/format.ts';

export interface Cost {
  usage: Usage;
  estimated: boolean;
}

/** Reads the usage, the end and the errors of one 2xx reply as it passes, be it a stream or one JSON document. */
export class Meter {
  /** The reply's last event has come. */
  ended = false;
  /** That event was an error: a `fault`, or else one that is the request's own. */
  failed = false;
  fault: Fault | undefined;
  /** The model has stopped, so the reply will cost no more. */
  stopped = false;
  readonly #format: Format;
  readonly #decoder = new StringDecoder();
  readonly #events = createParser({ onEvent: ({ data }) => this.#event(data), maxBufferSize: MAX_BODY_BYTES });
  #shape: 'stream' | 'document' | undefined;
  #document = '';
  readonly #reported = {};
  #usageIsFinal = false;
  #endedItemBytes = 0;
  #openItemBytes = 0;
  /** Each delta holds a token at least. */
  #deltas = 0;

  constructor(format: Format) {
    this.#format = format;
  }

  /** Throws when one event or document passes the size limit. */
  feed(chunk: Buffer): void {
    const text = this.#decoder.write(chunk);
    // Not every server labels its stream, so the first character decides.
    if (!this.#shape && text.trim()) this.#shape = text.trimStart().startsWith('{') ? 'document' : 'stream';
    if (this.#shape === 'stream') this.#events.feed(text);
    else this.#document += text;
    if (this.#document.length > MAX_BODY_BYTES) throw new Error('the reply is too large');
  }

  /** Call when the provider has closed the reply without an error. */
  finish(): void {
    if (this.ended) return;
    if (this.#shape === 'stream') {
      this.#events.feed('\n\n');
      this.ended ||= this.stopped;
      return;
    }
    const reply = jsonObject<{ usage?: object | null; error?: unknown }>(this.#document);
    this.#endedItemBytes = this.#document.length;
    if (!reply) return;
    this.ended = true;
    this.#report(reply.usage, true);
    if (reply.error) this.#fail(reply.error);
  }

  /** What the reply has cost so far. Where the provider did not say, `inputEstimate` and the output's size stand in. */
  cost(inputEstimate: number): Cost {
    const usage = this.#format.readUsage(this.#reported);
    const { input, cached, output } = usage;
    if (input > 0 && this.#usageIsFinal) return { usage, estimated: false };
    const bySize = Math.ceil((this.#endedItemBytes + this.#openItemBytes) / BYTES_PER_TOKEN);
    const outputEstimate = this.#usageIsFinal && output > 0 ? output : Math.max(1, output, bySize, this.#deltas);
    return { usage: { input: input || inputEstimate, cached, output: outputEstimate }, estimated: true };
  }

  #event(data: string): void {
    if (this.ended) return;
    const event = this.#format.readEvent(data);
    this.ended = event.last ?? false;
    for (const text of event.generated ?? []) {
      if (typeof text !== 'string' || text === '') continue;
      this.#openItemBytes += Buffer.byteLength(text);
      this.#deltas++;
      this.#usageIsFinal = this.stopped = false;
    }
    if (event.endsItem) {
      this.#endedItemBytes += Math.max(this.#openItemBytes, data.length);
      this.#openItemBytes = 0;
    }
    this.stopped ||= event.stopped ?? false;
    this.#report(event.usage, event.usageIsFinal ?? false);
    if (event.failure) this.#fail(event.failure.error);
  }

  #fail(error: unknown): void {
    this.failed = true;
    this.fault = faultOfEvent(error);
  }

  /** Counts are running totals, and a later event may leave out, or null, those that it has nothing to say about. */
  #report(reported: object | null | undefined, final: boolean): void {
    if (!reported) return;
    Object.assign(this.#reported, Object.fromEntries(Object.entries(reported).filter(([, value]) => value)));
    this.#usageIsFinal ||= final;
  }
}
