import { createHash } from 'node:crypto';

/** SHA-256, in hex. */
export function digest(data: string | Buffer): string {
  return createHash('sha256').update(data).digest('hex');
}

/** Enough of a digest to name a file or a key by. */
export function shortDigest(text: string): string {
  return digest(text).slice(0, 16);
}
