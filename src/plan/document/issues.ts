import * as z from 'zod';
import { nearest } from '../../support/suggest.ts';
import { oneLine } from '../../support/text.ts';
import { inputSchema } from './shape.ts';

type Issue = z.core.$ZodIssue;

/** What to say about a key that belongs somewhere else. */
export type Advice = (key: string) => string | undefined;

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a set of "key: value" lines',
  record: 'a set of "key: value" lines',
};

/** Another version explains everything else, and a misspelt key explains a missing one. */
export function firstIssue(issues: readonly Issue[]): Issue {
  const version = issues.find(({ path, input }) => path.join() === 'schema' && input !== undefined);
  return version ?? issues.find(({ code }) => code === 'unrecognized_keys') ?? (issues[0] as Issue);
}

export function explainIssue(
  issue: Issue,
  root: z.core.$ZodType,
  advice?: Advice,
): { path: PropertyKey[]; message: string } {
  const { path } = issue;
  if (issue.code !== 'unrecognized_keys') {
    const key = path.findLast((part) => typeof part === 'string');
    return { path, message: `${key === undefined ? 'the file' : `"${oneLine(key, 80)}"`}${complaint(issue)}` };
  }
  const [key = ''] = issue.keys;
  return { path: [...path, key], message: unknownKey(key, keysAt(root, path), advice) };
}

function complaint(issue: Issue): string {
  switch (issue.code) {
    case 'invalid_type': {
      if (issue.input === undefined) return ' is missing';
      const hint = issue.expected === 'string' && issue.input !== null ? '; put it in quotes' : '';
      return ` must be ${KINDS[issue.expected] ?? issue.expected}, not ${shown(issue.input)}${hint}`;
    }
    case 'invalid_value': {
      const wanted = issue.values.filter(Boolean).map(String).join(' or ');
      return issue.input === undefined
        ? ` is missing; it must be ${wanted}`
        : ` must be ${wanted}, not ${shown(issue.input)}`;
    }
    case 'too_small':
      return issue.origin === 'string' ? ` ${issue.message}` : ` must be at least ${issue.minimum}`;
    case 'too_big':
      return ` must be at most ${issue.maximum}`;
    case 'custom':
      return `: ${issue.message}`;
    default:
      return ` ${issue.message}`;
  }
}

function shown(value: unknown): string | undefined {
  if (value === null) return 'empty';
  if (typeof value === 'object') return Array.isArray(value) ? KINDS.array : KINDS.object;
  return oneLine(JSON.stringify(value), 80);
}

function unknownKey(typed: string, known: string[], advice?: Advice): string {
  const name = `"${oneLine(typed, 80)}"`;
  const key = typed.toLowerCase().replaceAll('-', '_');
  const elsewhere = known.includes(key) ? undefined : advice?.(key);
  if (elsewhere) return `${name} is not allowed here; ${elsewhere}`;
  const meant = nearest(key, known);
  return `unknown key ${name}; ${meant ? `did you mean "${meant}"?` : `the keys here are ${known.join(', ')}`}`;
}

function keysAt(declared: z.core.$ZodType, [step, ...rest]: PropertyKey[]): string[] {
  const schema = inputSchema(declared);
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, rest);
  const { shape } = schema as z.ZodObject;
  return step === undefined ? Object.keys(shape).filter((key) => key !== '$schema') : keysAt(shape[String(step)], rest);
}
