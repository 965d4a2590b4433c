import type { IncomingMessage } from 'node:http';
import { errorMessage } from '../support/errors.ts';
import { awakeNow } from '../support/suspension.ts';
import type { AgentResponse } from './agent-response.ts';
import { decoded } from './body.ts';
import type { Fault } from './faults.ts';
import type { Meter } from './meter.ts';
import { forwardedHeaders } from './upstream.ts';

export interface RelayOptions {
  reply: IncomingMessage;
  response: AgentResponse;
  meter: Meter;
  /** Called after each chunk while the model is still generating. The next one is not read before it ends. */
  onProgress: () => void | Promise<void>;
  /** Called when the reply is complete, before the agent gets its last event. */
  onComplete: () => void;
}

export interface BrokenReply {
  fault: Fault;
  /** For how long the reply was arriving. */
  workedMs: number;
}

/**
 * Passes a 2xx reply to the agent as it arrives, and says why if it broke. An event that reports a fault is held back,
 * because agents give up at some of them. Until the first byte is passed on, the gateway can retry unnoticed.
 */
export async function relay({
  reply,
  response,
  meter,
  onProgress,
  onComplete,
}: RelayOptions): Promise<BrokenReply | undefined> {
  const headers = forwardedHeaders(reply.headers);
  const readable = await decoded(reply, headers['content-encoding']);
  if (readable) delete headers['content-encoding'];
  const chunks = ((readable ?? reply) as AsyncIterable<Buffer>)[Symbol.asyncIterator]();
  const started = awakeNow();
  let workedMs = 0;
  let failure = 'it ended early';

  /** The next chunk, metered, or nothing when no more will come. */
  async function next(): Promise<Buffer | undefined> {
    try {
      const { done, value } = await chunks.next();
      if (!done) workedMs = awakeNow() - started;
      // A reply in an encoding that cannot be read is complete if it ends without an error.
      if (!readable) meter.ended = done === true;
      else if (done) meter.finish();
      else meter.feed(value);
      return done ? undefined : value;
    } catch (error) {
      failure = errorMessage(error);
      return undefined;
    }
  }

  try {
    while (!meter.ended) {
      const chunk = await next();
      const cut = !chunk && !meter.ended;
      const fault = cut ? ({ cause: 'provider', detail: `a broken reply: ${failure}` } as const) : meter.fault;
      if (fault) return { fault, workedMs };
      if (meter.ended) onComplete();
      else if (!meter.stopped) await onProgress();
      await response.stream(reply.statusCode ?? 200, headers, chunk, meter.ended);
    }
    // A connection can be used again only when its reply has been read to the end.
    while (await next());
    return undefined;
  } finally {
    if (!reply.complete) reply.destroy();
    await chunks.return?.();
  }
}
