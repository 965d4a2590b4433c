import { pipeline, Readable } from 'node:stream';
import { finished } from 'node:stream/promises';

/** Four times what the vendors accept in one request. */
export const MAX_BODY_BYTES = 128 * 1024 * 1024;

/** All the bytes of a stream, or nothing when there are more than `limit`. The stream is read to its end either way. */
export async function readBody(stream: Readable, limit = MAX_BODY_BYTES): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  stream.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size > limit) chunks.length = 0;
    else chunks.push(chunk);
  });
  await finished(stream);
  return size > limit ? undefined : Buffer.concat(chunks, size);
}

/** The stream without its content encoding, or nothing when Node has no decoder for it. */
export async function decoded(stream: Readable, encoding = 'identity'): Promise<Readable | undefined> {
  const name = encoding.trim().toLowerCase();
  if (name === 'identity' || name === '') return stream;
  if (!['gzip', 'x-gzip', 'deflate', 'br'].includes(name)) return undefined;
  const zlib = await import('node:zlib');
  // An error reaches whoever reads the decoder.
  return pipeline(stream, name === 'br' ? zlib.createBrotliDecompress() : zlib.createUnzip(), () => {});
}

/** A request's bytes as the model will read them, or nothing when they cannot be decoded. */
export async function decodedBody(body: Buffer, encoding: string | undefined): Promise<Buffer | undefined> {
  if (!encoding) return body;
  const stream = await decoded(Readable.from([body]), encoding);
  return stream && readBody(stream).catch(() => undefined);
}
