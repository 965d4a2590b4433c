import type { PromptInfo } from './prompt.ts';

export const BYTES_PER_TOKEN = 4;
/** The shortest time for which either vendor keeps a prompt in its cache. */
export const CACHE_LIFE_MS = 5 * 60_000;
const MAX_THREADS = 256;
const MAX_CHUNKS = 20_000;

/** A thread's last request that got a complete reply, and so is in the provider's cache. */
export interface CachedRequest {
  thread: string;
  at: number;
  bytes: number;
  uncached: number;
}

interface Thread extends CachedRequest {
  /** Absent after a resume, when the request is known only from the audit log. */
  chunks?: Map<number, number>;
}

/** Estimates a request's uncached input from the earlier requests of its thread. */
export class Estimator {
  readonly #threads = new Map<string, Thread>();

  constructor(earlier: CachedRequest[]) {
    for (const request of earlier) this.#keep(request);
  }

  /**
   * The bytes that are new to the thread, in tokens. It is never less than the thread's last request cost, since a
   * provider with no cache charges for the whole thread every time.
   */
  estimate(prompt: PromptInfo): number {
    const last = this.#threads.get(prompt.thread);
    const cached = last && Date.now() - last.at < CACHE_LIFE_MS ? knownBytes(prompt, last) : 0;
    return Math.max(1, Math.ceil((prompt.bytes - cached) / BYTES_PER_TOKEN), last?.uncached ?? 0);
  }

  /** Notes a request that the provider answered completely. */
  remember(prompt: PromptInfo, uncached: number): void {
    const request = { thread: prompt.thread, at: Date.now(), bytes: prompt.bytes, uncached };
    if (prompt.chunks.size === 0) return this.#keep(request);
    // Earlier chunks are kept, since an unrelated request, such as one for a summary, may come in between.
    const earlier = this.#threads.get(prompt.thread)?.chunks;
    const chunks = earlier && earlier.size < MAX_CHUNKS ? earlier : new Map<number, number>();
    for (const [checksum, bytes] of prompt.chunks) chunks.set(checksum, Math.max(bytes, chunks.get(checksum) ?? 0));
    this.#keep({ ...request, chunks });
  }

  #keep(thread: Thread): void {
    this.#threads.delete(thread.thread);
    this.#threads.set(thread.thread, thread);
    const [oldest] = this.#threads.keys();
    if (oldest !== undefined && this.#threads.size > MAX_THREADS) this.#threads.delete(oldest);
  }
}

function knownBytes(prompt: PromptInfo, last: Thread): number {
  // Without chunks, go by size. A request that is smaller than the last was compacted, and none of it is cached.
  if (!last.chunks) return prompt.bytes >= last.bytes ? last.bytes : 0;
  let known = 0;
  for (const [checksum, bytes] of prompt.chunks) known += Math.min(bytes, last.chunks.get(checksum) ?? 0);
  return known;
}
