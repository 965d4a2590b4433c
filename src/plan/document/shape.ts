import * as z from 'zod';
import { usageError } from '../../support/errors.ts';

export const MAX_DOCUMENT_BYTES = 4 * 2 ** 20;
export const TOO_LARGE = 'larger than the limit of 4 MiB; put long text in a file of the repository and name that file';

/** A YAML scalar such as `1.10` or `true`, which is text where text is wanted. */
export class Unquoted {
  readonly value: unknown;
  readonly text: string;

  constructor(value: unknown, text: string) {
    this.value = value;
    this.text = text;
  }
}

/** The schema of what is written, without its defaults and transforms. */
export function inputSchema(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return inputSchema(schema.unwrap());
  return schema instanceof z.ZodPipe ? inputSchema(schema.in) : schema;
}

/** Allows what is plainly meant: keys in any case, null for unset, one item for a list, and text without quotes. */
export function fitToSchema(data: unknown, root: z.core.$ZodType, path: string): unknown {
  let size = 0;

  function fit(value: unknown, declared: z.core.$ZodType): unknown {
    const schema = inputSchema(declared);
    size += 1 + (typeof value === 'string' ? value.length : 0);
    if (size > MAX_DOCUMENT_BYTES) throw usageError(`${path}, with its aliases written out, is ${TOO_LARGE}`);

    const plain = value instanceof Unquoted ? value.value : value;
    // `write: true` is not a list of one path.
    if (schema instanceof z.ZodArray && typeof plain !== 'boolean') {
      return [value].flat().map((item) => fit(item, schema.element));
    }
    if (value instanceof Unquoted) return schema instanceof z.ZodString ? fit(value.text, schema) : plain;
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    if (schema instanceof z.ZodRecord) {
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fit(item, schema.valueType)]));
    }
    if (!(schema instanceof z.ZodObject)) return value;

    const fields = new Map<string, unknown>();
    for (const [typed, item] of Object.entries(value)) {
      const key = typed.toLowerCase();
      size += key.length;
      if (!Object.hasOwn(schema.shape, key)) fields.set(typed, null);
      else if (item === null) fields.delete(key);
      else fields.set(key, fit(item, schema.shape[key]));
    }
    return Object.fromEntries(fields);
  }

  return fit(data, root);
}
