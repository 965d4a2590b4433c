// The keys that task files, `fak.yaml` and the user's config share. Descriptions go into the published JSON Schemas.
import * as z from 'zod';
import { FakError } from '../support/errors.ts';
import { Backend, EffortChoice } from './assignment.ts';
import type { Layer } from './layers.ts';
import { parseCommand, parseDuration, parseEffort, parseName, parseTokens } from './values.ts';

/** A value that `parse` reads, just as it would read a flag. */
export function readWith<T>(parse: (text: string) => T, input: z.ZodType<string | number> = z.string()): z.ZodType<T> {
  return input.transform((value, context) => {
    try {
      return parse(String(value));
    } catch (error) {
      if (!(error instanceof FakError)) throw error;
      context.addIssue(error.message);
      return z.NEVER;
    }
  });
}

export function tokenCount(least?: number): z.ZodType<number> {
  const written = z.union([z.number(), z.string()], 'must be a number of tokens such as 65536, 500k or 2M');
  return readWith((text) => parseTokens(text, least), written);
}

export const commands = z.array(readWith(parseCommand));

export const editorFields = { $schema: z.string().optional().describe('For editors; fak ignores it.') };

export const agentFields = {
  backend: Backend.optional().describe(
    "The agent that does the work. By default, the run's, or one that is installed.",
  ),
  model: readWith(parseName).optional().describe("The model; by default the agent's own choice."),
  effort: readWith(parseEffort, z.string().meta({ examples: EffortChoice.options }))
    .optional()
    .describe(`One of ${EffortChoice.options.join(', ')}. \${VAR:-default} is expanded.`),
};

export const setupField = readWith(parseCommand)
  .optional()
  .describe('A command that installs or builds what the checks need. What it does to tracked files is undone.');

export const limitFields = {
  max_tokens: tokenCount(1)
    .optional()
    .describe('The cap on output and uncached input, such as 500k or 2M. The default is 65536.'),
  max_workers: z.int().min(1).optional().describe('How many agents there are, the lead included. The default is 4.'),
  max_wall: readWith(parseDuration)
    .optional()
    .describe('How long the run may take, such as 90s or 1h30m. The default is 30m.'),
  max_repairs: z
    .int()
    .min(0)
    .optional()
    .describe('How often rejected work is sent back, for each assignment. The default is 1.'),
  check_timeout: readWith(parseDuration).optional().describe('How long one check may take. The default is 10m.'),
  check_concurrency: z
    .int()
    .min(1)
    .optional()
    .describe(
      "How many checks may run at once. By default 2 to 4, by the number of cores, or 1 where they share the host's ports.",
    ),
};

/** Files write durations as text, and settings hold them in milliseconds. */
export function toLayer(file: Layer & { $schema?: string; max_wall?: number; check_timeout?: number }): Layer {
  const { $schema: _forEditors, max_wall, check_timeout, ...same } = file;
  return { ...same, max_wall_ms: max_wall, check_timeout_ms: check_timeout };
}
