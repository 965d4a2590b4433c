import type { IncomingMessage } from 'node:http';
import { errorMessage } from '../support/errors.ts';
import type { Answer } from './answer.ts';
import { decoded } from './body.ts';
import type { Fault } from './faults.ts';
import type { Meter } from './meter.ts';
import { crossingHeaders } from './upstream.ts';

export interface Relay {
  reply: IncomingMessage;
  answer: Answer;
  meter: Meter;
  /** Called when the reply is whole, before the agent gets its last event. */
  onWhole: () => void;
}

export interface Broken {
  fault: Fault;
  /** For how long the reply was arriving. */
  workedMs: number;
}

/**
 * Passes a 2xx reply to the agent as it arrives, and says why if it broke. The agent never sees a fault's own event,
 * as it would give up on some; and until a first byte is passed on, the request can be sent again behind its back.
 */
export async function relay({ reply, answer, meter, onWhole }: Relay): Promise<Broken | undefined> {
  const headers = crossingHeaders(reply.headers);
  const readable = await decoded(reply, headers['content-encoding']);
  if (readable) delete headers['content-encoding'];
  const chunks = ((readable ?? reply) as AsyncIterable<Buffer>)[Symbol.asyncIterator]();
  const started = Date.now();
  let workedMs = 0;
  let failure = 'it ended early';

  /** The next chunk, metered, or nothing when no more will come. */
  async function next(): Promise<Buffer | undefined> {
    try {
      const { done, value } = await chunks.next();
      if (!done) workedMs = Date.now() - started;
      // A reply in an encoding that cannot be read is whole if it ends in good order.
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
      if (meter.ended) onWhole();
      await answer.stream(reply.statusCode ?? 200, headers, chunk, meter.ended);
    }
    // A connection can be used again only when its reply has been read to the end.
    while (await next());
    return undefined;
  } finally {
    if (!reply.complete) reply.destroy();
    await chunks.return?.();
  }
}
