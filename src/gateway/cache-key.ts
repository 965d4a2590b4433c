import type { IncomingHttpHeaders } from 'node:http';

/**
 * OpenAI sends a request to the machine that has cached others with the same key, and Codex makes a new key for each
 * thread. This puts `key` in its place, in the body and in the header that chatgpt.com goes by. A request that has no
 * such key stays as it is.
 */
export function withCacheKey(
  headers: IncomingHttpHeaders,
  body: Buffer,
  key: string | undefined,
): { headers: IncomingHttpHeaders; body: Buffer } {
  // The quotes are bare, so no text in a JSON string can look like it.
  const field = (value: unknown): Buffer => Buffer.from(`"prompt_cache_key":${JSON.stringify(value)}`);
  const own = field(headers['session-id']);
  const at = key === undefined ? -1 : body.indexOf(own);
  if (at < 0) return { headers, body };
  return {
    headers: { ...headers, 'session-id': key },
    body: Buffer.concat([body.subarray(0, at), field(key), body.subarray(at + own.length)]),
  };
}
