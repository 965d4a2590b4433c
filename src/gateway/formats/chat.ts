import { jsonObject } from '../../support/json.ts';
import { count, type Format } from './format.ts';

interface Reported {
  prompt_tokens?: unknown;
  completion_tokens?: unknown;
  /** A part of `prompt_tokens`. */
  prompt_tokens_details?: { cached_tokens?: unknown } | null;
}

interface Delta {
  content?: unknown;
  refusal?: unknown;
  /** Servers other than OpenAI's stream reasoning under one of these names, or under both. */
  reasoning?: unknown;
  reasoning_content?: unknown;
  tool_calls?: { function?: { arguments?: unknown } | null }[] | null;
}

interface Chunk {
  choices?: { delta?: Delta | null; finish_reason?: unknown }[] | null;
  usage?: Reported | null;
  error?: unknown;
}

const listOf = <Item>(value: Item[] | null | undefined): Item[] => (Array.isArray(value) ? value.filter(Boolean) : []);

function generatedIn({ content, refusal, reasoning, reasoning_content, tool_calls }: Delta): unknown[] {
  const calls = listOf(tool_calls).map((call) => call.function?.arguments);
  return [content, refusal, reasoning_content ?? reasoning, ...calls];
}

/** OpenAI's Chat Completions API, which most other servers speak too. */
export const chat: Format<Reported> = {
  refusal: { status: 400, type: 'invalid_request_error' },

  readEvent(data) {
    if (data.trim() === '[DONE]') return { last: true };
    const chunk = jsonObject<Chunk>(data) ?? {};
    if (chunk.error) return { last: true, failure: { error: chunk.error } };
    const choices = listOf(chunk.choices);
    const stopped = choices.some((choice) => choice.finish_reason);
    const generated = choices.flatMap(({ delta }) => generatedIn(delta ?? {}));
    // Some servers send a running count with every chunk. The total comes when nothing more is generated.
    return { usage: chunk.usage, usageIsFinal: stopped || !generated.some(Boolean), generated, stopped };
  },

  readUsage(reported) {
    const input = count(reported.prompt_tokens);
    const cached = Math.min(input, count(reported.prompt_tokens_details?.cached_tokens));
    return { input, cached, output: count(reported.completion_tokens) };
  },
};
