// A file of JSON lines that can only grow. Each line ends with the SHA-256 of every byte of the file before that value,
// so the last hash covers all lines. With a hash of only the line before, checking would need every line parsed.
// The hash has no key: it shows damage and edits, but not a forgery by someone who can write the file.
import { createHash, type Hash } from 'node:crypto';
import {
  closeSync,
  fdatasync,
  fdatasyncSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { digest } from '../support/digest.ts';
import { jsonObject } from '../support/json.ts';

const SEAL_BYTES = 64 + '"}\n'.length;
export const NEWLINE = 0x0a;
/** The format and the owner's id are within this many bytes of the start. */
const HEAD_BYTES = 200;

/** A `torn` file has an incomplete last line. An `altered` one has a wrong hash, or is another's. */
export type Integrity = 'intact' | 'torn' | 'altered';

/** When a line reaches the disk: before `append` returns, soon after, or whenever the system likes. */
export type Sync = 'now' | 'soon' | 'never';

function isSealed(lines: Buffer): boolean {
  const sealed = lines.subarray(0, -SEAL_BYTES);
  return lines.toString('latin1', sealed.length) === `${digest(sealed)}"}\n`;
}

export const lastLineStart = (lines: Buffer): number => lines.lastIndexOf(NEWLINE, -2) + 1;

/** Such a file as it is on disk, without a torn last line. */
export class ChainedFile {
  readonly integrity: Integrity;
  readonly lines: Buffer;
  /** The size of the file, including a torn line. */
  readonly size: number;
  /** The start of its first line. */
  readonly head: string;

  /** `owner` is text that its first line must hold, so that a copy of another's file counts as altered. */
  constructor(path: string, owner: string) {
    const bytes = readFileSync(path);
    this.head = bytes.toString('latin1', 0, HEAD_BYTES);
    let lines = bytes.subarray(0, bytes.lastIndexOf(NEWLINE) + 1);
    let sealed = isSealed(lines);
    // A power cut can also leave a last line whose end reached the disk and whose start did not.
    if (!sealed && !jsonObject(lines.toString('utf8', lastLineStart(lines)))) {
      lines = lines.subarray(0, lastLineStart(lines));
      sealed = isSealed(lines);
    }
    this.lines = lines;
    this.size = bytes.length;
    const isGenuine = sealed && this.head.includes(owner);
    if (!isGenuine && lines.length > 0) this.integrity = 'altered';
    else this.integrity = sealed && lines.length === bytes.length ? 'intact' : 'torn';
  }

  /** The whole lines from a byte offset on. */
  linesFrom(offset: number): string[] {
    return this.lines.toString('utf8', offset).split('\n').slice(0, -1);
  }
}

/** A new file outlasts a power cut only once its directory is on disk too. */
export function syncDirectory(path: string): void {
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export class ChainWriter {
  readonly #fd: number;
  #chain: Hash;
  #length: number;

  /** Goes on after `lines`, and drops whatever else the file holds. */
  constructor(path: string, lines: Buffer = Buffer.alloc(0)) {
    this.#fd = openSync(path, 'a', 0o600);
    this.#chain = createHash('sha256').update(lines);
    this.#length = lines.length;
    ftruncateSync(this.#fd, lines.length);
    if (lines.length === 0) syncDirectory(dirname(path));
  }

  /** Writes the event with the time, and returns it so. */
  write<Event extends object>(event: Event, sync: Sync = 'now'): Event & { at: number } {
    const entry = { at: Date.now(), ...event };
    const body = `${JSON.stringify(entry).slice(0, -1)},"hash":"`;
    const chain = this.#chain.copy().update(body);
    const seal = `${chain.copy().digest('hex')}"}\n`;
    try {
      writeFileSync(this.#fd, body + seal);
      if (sync === 'now') fdatasyncSync(this.#fd);
      if (sync === 'soon') fdatasync(this.#fd, () => {});
    } catch (error) {
      // Half a line, on a full disk, must not stand before the line that records the stop.
      ftruncateSync(this.#fd, this.#length);
      throw error;
    }
    this.#chain = chain.update(seal);
    this.#length += Buffer.byteLength(body) + seal.length;
    return entry;
  }

  close(): void {
    closeSync(this.#fd);
  }
}
