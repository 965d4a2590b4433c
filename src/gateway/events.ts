import * as z from 'zod';

/** Who makes a model request. */
export const Caller = z.object({
  role: z.string(),
  assignment: z.string().optional(),
  attempt: z.number().optional(),
});
export type Caller = z.infer<typeof Caller>;

/** `input` is all input, cache reads and writes included; `cached` is the part of it that was read from the cache. */
export const Usage = z.object({ input: z.number(), cached: z.number(), output: z.number() });
export type Usage = z.infer<typeof Usage>;

export function countedTokens(usage: Usage): number {
  return usage.input - usage.cached + usage.output;
}

export function addUsage(total: Usage, more: Usage): void {
  total.input += more.input;
  total.cached += more.cached;
  total.output += more.output;
}

export const HaltCause = z.enum(['token_cap', 'quota', 'auth', 'provider']);
export type HaltCause = z.infer<typeof HaltCause>;

/** What the gateway reports. `request` numbers are unique among the requests that one gateway has in flight. */
export const GUARD_EVENTS = [
  z.object({
    type: z.literal('request_forwarded'),
    request: z.number(),
    caller: Caller,
    model: z.string().optional(),
    estimate: z.number(),
  }),
  z.object({ type: z.literal('request_settled'), request: z.number(), usage: Usage, estimated: z.boolean() }),
  z.object({ type: z.literal('request_refused'), caller: Caller, cause: z.enum([...HaltCause.options, 'allowance']) }),
  z.object({ type: z.literal('tool_denied'), caller: Caller, tool: z.string(), rule: z.string() }),
  z.object({ type: z.literal('paused'), cause: z.enum(['quota', 'provider']), until: z.number() }),
] as const;
export type GuardEvent = z.infer<(typeof GUARD_EVENTS)[number]>;
