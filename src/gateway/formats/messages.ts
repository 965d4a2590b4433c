import { jsonObject } from '../../support/json.ts';
import { addUsage, type Usage } from '../events.ts';
import { count, type Format } from './format.ts';

interface Reported {
  input_tokens?: unknown;
  output_tokens?: unknown;
  /** Both come on top of `input_tokens`. */
  cache_read_input_tokens?: unknown;
  cache_creation_input_tokens?: unknown;
  /** Every pass of the model in this reply. */
  iterations?: (Reported & { type?: unknown })[] | null;
}

interface Event {
  type?: unknown;
  delta?: { text?: unknown; thinking?: unknown; partial_json?: unknown; content?: unknown } | null;
  error?: unknown;
  usage?: Reported | null;
  message?: { usage?: Reported | null } | null;
}

/** The passes that a reply's totals leave out. */
const EXTRA_PASSES: unknown[] = ['compaction', 'advisor_message'];

function readUsage(reported: Reported): Usage {
  const cached = count(reported.cache_read_input_tokens);
  const input = count(reported.input_tokens) + cached + count(reported.cache_creation_input_tokens);
  const usage = { input, cached, output: count(reported.output_tokens) };
  for (const pass of Array.isArray(reported.iterations) ? reported.iterations : []) {
    if (EXTRA_PASSES.includes(pass?.type)) addUsage(usage, readUsage(pass));
  }
  return usage;
}

/** Anthropic's Messages API. */
export const messages: Format<Reported> = {
  // At any other error, Claude Code tries more models first.
  refusal: { status: 402, type: 'billing_error' },
  // Claude Code drops a request after 300 s without a byte, whatever its settings.
  ping: 'event: ping\ndata: {"type":"ping"}\n\n',

  readEvent(data) {
    const event = jsonObject<Event>(data) ?? {};
    const { type, error, delta } = event;
    if (type === 'error' || (error && !type)) return { last: true, failure: { error: error ?? event } };
    const stopped = type === 'message_delta' && typeof event.usage?.output_tokens === 'number';
    return {
      usage: event.message?.usage ?? event.usage,
      usageIsFinal: stopped,
      generated: [delta?.text, delta?.thinking, delta?.partial_json, delta?.content],
      stopped,
      last: type === 'message_stop',
    };
  },

  readUsage,
};
