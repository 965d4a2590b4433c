import type { Prompt } from './prompt.ts';

export const BYTES_PER_TOKEN = 4;
/** The shortest time for which either vendor keeps a prompt in its cache. */
export const CACHE_LIFE_MS = 5 * 60_000;
const MAX_THREADS = 256;
const MAX_PIECES = 20_000;

/** A thread's last request that got a whole reply. */
export interface Turn {
  thread: string;
  at: number;
  bytes: number;
  uncached: number;
}

interface Thread extends Turn {
  /** Absent when the turn is known only from the audit log of an earlier session. */
  pieces?: Map<number, number>;
}

/** Estimates a request's uncached input from the earlier requests of its thread. */
export class Estimator {
  readonly #threads = new Map<string, Thread>();

  constructor(earlier: Turn[]) {
    for (const turn of earlier) this.#keep(turn);
  }

  estimate(prompt: Prompt): number {
    const last = this.#threads.get(prompt.thread);
    const cached = last && Date.now() - last.at < CACHE_LIFE_MS ? knownBytes(prompt, last) : 0;
    return Math.max(1, Math.ceil((prompt.bytes - cached) / BYTES_PER_TOKEN), last?.uncached ?? 0);
  }

  /** Notes a request that the provider answered in whole, and so has in its cache. */
  remember(prompt: Prompt, uncached: number): void {
    const turn = { thread: prompt.thread, at: Date.now(), bytes: prompt.bytes, uncached };
    if (prompt.pieces.size === 0) return this.#keep(turn);
    // Earlier pieces are kept, since a side request, such as one for a summary, may come between two turns.
    const earlier = this.#threads.get(prompt.thread)?.pieces;
    const pieces = earlier && earlier.size < MAX_PIECES ? earlier : new Map<number, number>();
    for (const [checksum, bytes] of prompt.pieces) pieces.set(checksum, Math.max(bytes, pieces.get(checksum) ?? 0));
    this.#keep({ ...turn, pieces });
  }

  #keep(thread: Thread): void {
    this.#threads.delete(thread.thread);
    this.#threads.set(thread.thread, thread);
    const [oldest] = this.#threads.keys();
    if (oldest !== undefined && this.#threads.size > MAX_THREADS) this.#threads.delete(oldest);
  }
}

function knownBytes(prompt: Prompt, last: Thread): number {
  // Without pieces only the size tells: a thread grows, unless it was compacted.
  if (!last.pieces) return prompt.bytes >= last.bytes ? last.bytes : 0;
  let known = 0;
  for (const [checksum, bytes] of prompt.pieces) known += Math.min(bytes, last.pieces.get(checksum) ?? 0);
  return known;
}
