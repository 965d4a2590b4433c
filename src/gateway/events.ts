import * as z from 'zod';
import * as field from '../support/field.ts';

export const Caller = z
  .object({
    role: field.text('lead, worker-N or reviewer.'),
    assignment: field.text("A worker's assignment.").optional(),
    attempt: field.number("The number of a worker's attempt, from 1.").optional(),
  })
  .describe('Who makes a model request.');
export type Caller = z.infer<typeof Caller>;

export const Usage = z
  .object({
    input: field.number('All input, cache reads and writes included.'),
    cached: field.number('The part of the input that was read from the cache.'),
    output: field.number('All output, reasoning included.'),
  })
  .describe('The tokens of a request and its reply.');
export type Usage = z.infer<typeof Usage>;

/** What the cap counts: uncached input, cache writes included, and output. */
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

const request = field.number('A number that is unique among the requests that one gateway has in flight.');

/** What the gateway reports. */
export const GUARD_EVENTS = [
  field.event('request_forwarded', 'A model request went to the provider.', {
    request,
    caller: Caller,
    model: field.text('The model that it names.').optional(),
    estimate: field.number('The tokens that it is charged if it is never settled.'),
  }),
  field.event('request_settled', 'A request has ended, and is charged.', {
    request,
    usage: Usage,
    estimated: field.flag('The provider did not state all of the usage.'),
  }),
  field.event('request_refused', 'The gateway did not pass a request on.', {
    caller: Caller,
    cause: z.enum([...HaltCause.options, 'allowance']).describe("Why. allowance is an assignment's own max_tokens."),
  }),
  field.event('tool_denied', 'The policy denied a tool call.', {
    caller: Caller,
    tool: field.text("The tool's name."),
    rule: field.text('The rule that denied it.'),
  }),
  field.event('paused', 'Requests are held back for a while.', {
    cause: z.enum(['quota', 'provider']).describe('The quota is spent, or the provider has a fault.'),
    until: field.number('When they go on, in milliseconds since 1970.'),
  }),
] as const;
export type GuardEvent = z.infer<(typeof GUARD_EVENTS)[number]>;
