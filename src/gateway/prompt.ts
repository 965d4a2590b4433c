import type { IncomingHttpHeaders } from 'node:http';
import { shortDigest } from '../support/digest.ts';
import { decodedBody } from './body.ts';
import type { Caller } from './events.ts';

const THREAD_HEADERS = ['thread-id', 'x-claude-code-session-id', 'x-claude-code-agent-id'];
const CHUNK_BYTES = 1024;
const SAMPLES_PER_CHUNK = 48;
const OBJECT_START = Uint8Array.of(0x7b, 0x22);
/** A request's settings stand before or after its conversation. */
const SETTINGS_BYTES = 4096;
/** About how much text shrinks, for a body that cannot be decoded. */
const COMPRESSION_RATIO = 4;
/** An image costs by its pixels, and at most about 8,000 tokens. That is this many bytes of text. */
const MAX_IMAGE_BYTES = 32_000;
/** What stands before an image's base64. The quotes are bare, so no text in a JSON string can look like it. */
const IMAGE_START = /"(?:image_)?url": ?"data:image\/|"media_type": ?"image\/\w+", ?"data": ?"/g;

/** What the gateway needs to know of a model request. */
export interface PromptInfo {
  /** Names the conversation that the provider caches: a repair or a resume keeps it, a sub-agent has its own. */
  thread: string;
  model?: string;
  streams: boolean;
  /** The size of the body, decoded, with each image counted as the text that costs as much. */
  bytes: number;
  /** The body in chunks: for each checksum, how many bytes have it. */
  chunks: Map<number, number>;
}

/** FNV-1a of evenly spaced bytes. Chunks that agree on all of these bytes count as equal. */
function checksumOf(body: Buffer, start: number, length: number): number {
  const step = Math.floor(length / SAMPLES_PER_CHUNK) | 1;
  let checksum = length;
  for (let at = start; at < start + length; at += step) checksum = Math.imul(checksum ^ (body[at] ?? 0), 0x01000193);
  return checksum;
}

/**
 * Each JSON object starts a chunk, so a chunk keeps its checksum when text is added before it. Long objects are split
 * further, so a cache marker that moves changes few chunks. Parsing the JSON would be several times slower.
 */
function splitIntoChunks(body: Buffer): Map<number, number> {
  const chunks = new Map<number, number>();
  for (let start = 0; start < body.length; ) {
    const next = body.indexOf(OBJECT_START, start + 1);
    const end = next < 0 ? body.length : next;
    for (; start < end; start = Math.min(start + CHUNK_BYTES, end)) {
      const length = Math.min(CHUNK_BYTES, end - start);
      const checksum = checksumOf(body, start, length);
      chunks.set(checksum, (chunks.get(checksum) ?? 0) + length);
    }
  }
  return chunks;
}

/** By its bytes, one screenshot would be taken for more tokens than most caps allow. */
function withImagesCut(body: Buffer): Buffer {
  if (!body.includes('image/')) return body;
  const kept: Buffer[] = [];
  let from = 0;
  for (const match of body.toString('latin1').matchAll(IMAGE_START)) {
    const start = match.index + match[0].length;
    const end = body.indexOf('"', start);
    if (end - start <= MAX_IMAGE_BYTES) continue;
    kept.push(body.subarray(from, start + MAX_IMAGE_BYTES));
    from = end;
  }
  return Buffer.concat([...kept, body.subarray(from)]);
}

export async function readPrompt(sent: Buffer, headers: IncomingHttpHeaders, caller: Caller): Promise<PromptInfo> {
  const decoded = await decodedBody(sent, headers['content-encoding']);
  const body = decoded && withImagesCut(decoded);
  const text = body
    ? body.toString('latin1', 0, SETTINGS_BYTES) + body.subarray(-SETTINGS_BYTES).toString('latin1')
    : '';
  const model = /"model":\s*"([ !#-[\]-~]{1,200})"/.exec(text)?.[1];
  // A thread that names itself is the same whoever asks in it: a lead may go on as a worker.
  const ids = THREAD_HEADERS.map((name) => headers[name]);
  const names = [ids.some(Boolean) ? null : (caller.assignment ?? caller.role), model, ...ids];
  return {
    thread: shortDigest(JSON.stringify(names)),
    model,
    streams: headers.accept === 'text/event-stream' || /"stream":\s*true/.test(text),
    bytes: body?.length ?? sent.length * COMPRESSION_RATIO,
    chunks: body ? splitIntoChunks(body) : new Map(),
  };
}
