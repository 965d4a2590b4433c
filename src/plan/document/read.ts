import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import stripJsonComments from 'strip-json-comments';
import type * as z from 'zod';
import { FakError, usageError } from '../../support/errors.ts';
import { describeSystemError } from '../../support/system-error.ts';
import { type Advice, explainIssue, firstIssue } from './issues.ts';
import { fitToSchema, MAX_DOCUMENT_BYTES, TOO_LARGE } from './shape.ts';

/** Reads a JSON or YAML file that a person wrote. A fault in it is a usage error that names the line. */
export async function readDocument<T>(path: string, schema: z.ZodType<T>, advice?: Advice): Promise<T> {
  const text = await readText(path);
  const json = asJson(text);
  const data = json ? json.data : (await import('./yaml-source.ts')).parseYaml(path, text);
  const result = schema.safeParse(fitToSchema(data ?? {}, schema, path), { reportInput: true });
  if (result.success) return result.data;

  const fault = explainIssue(firstIssue(result.error.issues), schema, advice);
  const line = (await import('./yaml-source.ts')).lineOf(json?.text ?? text, fault.path);
  throw usageError(`${path}:${line}: ${fault.message}`);
}

async function readText(path: string): Promise<string> {
  const bytes = await buffer(createReadStream(path, { end: MAX_DOCUMENT_BYTES })).catch((error: unknown) => {
    throw new FakError(`cannot read ${path}: ${describeSystemError(error)}`);
  });
  if (bytes.length > MAX_DOCUMENT_BYTES) throw usageError(`${path} is ${TOO_LARGE}`);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw usageError(`${path} is not UTF-8 text; save it as UTF-8`);
  }
}

/** JSON needs no YAML parser, which is slow to load. What is not JSON gets its error from that parser. */
function asJson(source: string): { text: string; data: unknown } | undefined {
  if (!/^\s*[{/]/.test(source)) return undefined;
  const text = stripJsonComments(source, { trailingCommas: true });
  try {
    return { text, data: JSON.parse(text) };
  } catch {
    return undefined;
  }
}
