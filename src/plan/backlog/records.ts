// What the three JSON formats share: reading the text, and fields as people and other programs spell them.
import stripJsonComments from 'strip-json-comments';
import * as z from 'zod';
import { errorMessage, usageError } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';

/** The values in a JSON text: one, or one on each line. */
export function parseJsonValues(name: string, text: string): unknown[] {
  const parse = (json: string): unknown => JSON.parse(stripJsonComments(json, { trailingCommas: true }));
  const lines = text.split('\n');
  const isOnePerLine =
    lines.filter((line) => /^(\{.*\}|\[.*\]),?\s*$/s.test(line)).length > 1 && !/^\s*[[{]\s*\n/.test(text);
  return (isOnePerLine ? lines : [text]).flatMap((json, at) => {
    try {
      return /^\s*(\/\/.*)?$/.test(json) ? [] : [parse(json)];
    } catch (error) {
      const where = isOnePerLine ? `${name}, line ${at + 1},` : name;
      const cause = /^<{7} /m.test(text) ? 'it holds the markers of a merge conflict' : oneLine(errorMessage(error));
      throw usageError(`${where} is not JSON: ${cause}`);
    }
  });
}

/** An object with its keys in lower case and without `_`, `-` or spaces, and with no key that is null or empty. */
export function withPlainKeys(value: unknown): Record<string, unknown> {
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return Object.fromEntries(
    entries
      .filter(([, field]) => field !== null && field !== '')
      .map(([key, field]) => [key.toLowerCase().replace(/[\s_-]/g, ''), field]),
  );
}

/** The keys of `shape` are spelled as `withPlainKeys` leaves them. Other keys are ignored. */
export function record<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  return z.preprocess((value) => (typeof value === 'object' ? withPlainKeys(value) : value), z.object(shape));
}

export const words = z
  .union([z.string(), z.number()], 'must be text')
  .transform((text) => String(text).replace(/\r\n?/g, '\n').trim());

export const keyword = words.transform((text) => text.toLowerCase());

/** A list, which may be left out or be written as its one member. */
export function listOf<T>(member: z.ZodType<T>): z.ZodType<T[]> {
  return z.preprocess((value) => [value ?? []].flat(), z.array(member)).default([]);
}

export const yesOrNo = z.union([z.boolean(), words.pipe(z.stringbool())], 'must be true or false');

const NAMED_PRIORITIES = [/critical|urgent|highest/i, /high/i, /medium|normal/i, /low/i];

/** The rank in `2`, `P2` or `medium`. The lowest is the most urgent. */
export function rankOf(text: string): number | undefined {
  const [, number] = /^p?(-?\d+(?:\.\d+)?)\b/i.exec(text) ?? [];
  const named = NAMED_PRIORITIES.findIndex((pattern) => pattern.test(text));
  if (number !== undefined) return Number(number);
  return named < 0 ? undefined : named;
}

export const priority = words.transform(rankOf).pipe(z.number('must be a number')).optional();

/** Reads each record, or names the first that is wrong and its field. */
export function parseRecords<T>(name: string, noun: string, values: readonly unknown[], schema: z.ZodType<T>): T[] {
  return values.map((value, at) => {
    const { success, data, error } = schema.safeParse(value);
    if (success) return data;
    const { path = [], message = '' } = error.issues[0] ?? {};
    const isMissing = path.length === 1 && withPlainKeys(value)[String(path[0])] === undefined;
    const fault = isMissing ? `has no "${String(path[0])}"` : `is wrong: "${path.join('.')}" ${message}`;
    throw usageError(`${name}: ${noun} ${at + 1} ${path.length > 0 ? fault : 'is not an object'}`);
  });
}

/** The parts of an item's text that it has, each under its heading. */
export function underHeadings(parts: Record<string, string | undefined>): string[] {
  return Object.entries(parts).flatMap(([heading, text]) => (text ? [`## ${heading}\n\n${text}`] : []));
}
