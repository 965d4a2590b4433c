import { isUtf8 } from 'node:buffer';
import { createReadStream, readFileSync, statSync } from 'node:fs';
import stripJsonComments from 'strip-json-comments';
import type * as z from 'zod';
import { FakError, usageError } from '../../support/errors.ts';
import { describeSystemError } from '../../support/system-error.ts';
import { type Advice, explainIssue, firstIssue } from './issues.ts';
import { fitToSchema, MAX_DOCUMENT_BYTES, TOO_LARGE } from './shape.ts';

/** Reads a JSON or YAML file that a person wrote. A fault in it is a usage error that names the line. */
export async function readDocument<T>(path: string, schema: z.ZodType<T>, advice?: Advice): Promise<T> {
  return parseDocument(path, await readText(path), schema, advice);
}

export async function parseDocument<T>(path: string, text: string, schema: z.ZodType<T>, advice?: Advice): Promise<T> {
  const json = asJson(text);
  const data = json ? json.data : (await import('./yaml-source.ts')).parseYaml(path, text);
  const result = schema.safeParse(fitToSchema(data ?? {}, schema, path), { reportInput: true });
  if (result.success) return result.data;

  const fault = explainIssue(firstIssue(result.error.issues), schema, advice);
  const { lineOf, errorAtLine } = await import('./yaml-source.ts');
  throw errorAtLine(path, text, lineOf(json?.text ?? text, fault.path), fault.message);
}

/** Node takes milliseconds to load its file streams, so they are kept for what may be endless, such as a pipe. */
function chunksOf(path: string, limit: number): Iterable<Buffer> | AsyncIterable<Buffer> {
  const stats = statSync(path);
  return stats.isFile() && stats.size <= limit ? [readFileSync(path)] : createReadStream(path);
}

/** The bytes of a file, or of `stream`, which `path` then only names. Undefined if there are more than `limit`. */
export async function readBytes(
  path: string,
  limit: number,
  stream?: AsyncIterable<Buffer>,
): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream ?? chunksOf(path, limit)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > limit) return undefined;
    }
  } catch (error) {
    throw new FakError(`cannot read ${path}: ${describeSystemError(error)}`);
  }
  return Buffer.concat(chunks);
}

export async function readText(path: string, stream?: AsyncIterable<Buffer>): Promise<string> {
  const bytes = await readBytes(path, MAX_DOCUMENT_BYTES, stream);
  if (!bytes) throw usageError(`${path} is ${TOO_LARGE}`);
  // UTF-16 without a byte order mark would pass for UTF-8 with a NUL after each letter.
  if (!isUtf8(bytes) || bytes.includes(0)) throw usageError(`${path} is not UTF-8 text; save it as UTF-8`);
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');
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
