import { jsonObject } from '../../support/json.ts';
import { count, type Format } from './format.ts';

interface Reported {
  input_tokens?: unknown;
  output_tokens?: unknown;
  /** A part of `input_tokens`. */
  input_tokens_details?: { cached_tokens?: unknown } | null;
}

interface Event {
  type?: unknown;
  delta?: unknown;
  error?: unknown;
  usage?: Reported | null;
  response?: { usage?: Reported | null; error?: unknown } | null;
}

const LAST_EVENT = /^response\.(?:completed|incomplete|failed|done)$/;

/** OpenAI's Responses API. */
export const responses: Format<Reported> = {
  refusal: { status: 400, type: 'invalid_request_error' },
  retriesNotFound: true,

  readEvent(data) {
    const event = jsonObject<Event>(data) ?? {};
    const { type, error, response } = event;
    if (type === 'error' || (error && !type)) return { last: true, failure: { error: error ?? event } };
    const last = typeof type === 'string' && LAST_EVENT.test(type);
    const usage = response?.usage ?? event.usage;
    return {
      usage,
      usageIsFinal: last && typeof usage?.output_tokens === 'number',
      generated: [event.delta],
      endsItem: type === 'response.output_item.done',
      last,
      failure: type === 'response.failed' ? { error: response?.error } : undefined,
    };
  },

  readUsage(reported) {
    const input = count(reported.input_tokens);
    const cached = Math.min(input, count(reported.input_tokens_details?.cached_tokens));
    return { input, cached, output: count(reported.output_tokens) };
  },
};
