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
import { refuseNewer } from '../support/versions.ts';
import { type Entry, JOURNAL_SCHEMA, RunEvent } from './events.ts';
import { journalPath, type RunLocation } from './layout.ts';
import { FIRST_JOURNAL_SCHEMA, type Migration, migrateFirstVersion } from './migrate.ts';

// Each line ends with the SHA-256 of every byte of the file before that value, so the last hash covers all lines.
const SEAL_BYTES = 64 + '"}\n'.length;
const NEWLINE = 0x0a;
/** The format and the run's id are within this many bytes of the start. */
const HEAD_BYTES = 200;

/** Losing one of these to a power cut loses no work, and the gateway's latency would pay for the sync. */
const UNSYNCED = new Set<RunEvent['type']>(['entered', 'asked', 'checked', 'judged', 'request_forwarded']);

export type Integrity = 'intact' | 'torn' | 'altered';

function parseEntry(line: string, migrate?: Migration): Entry | undefined {
  try {
    const value = JSON.parse(line) as { at: number; type: string };
    const isTime = typeof value.at === 'number' && !Number.isNaN(new Date(value.at).getTime());
    return isTime ? { ...RunEvent.parse(migrate?.(value) ?? value), at: value.at } : undefined;
  } catch {
    return undefined;
  }
}

function isSealed(lines: Buffer): boolean {
  const sealed = lines.subarray(0, -SEAL_BYTES);
  return lines.toString('latin1', sealed.length) === `${digest(sealed)}"}\n`;
}

const lastLineStart = (lines: Buffer): number => lines.lastIndexOf(NEWLINE, -2) + 1;

/** A journal as it is on disk, without a torn last line. */
export class StoredJournal {
  readonly integrity: Integrity;
  readonly lines: Buffer;
  /** The size of the file, including a torn line. */
  readonly size: number;
  readonly #isFirstVersion: boolean;

  constructor(location: RunLocation) {
    const bytes = readFileSync(journalPath(location));
    const head = bytes.toString('latin1', 0, HEAD_BYTES);
    refuseNewer(head, JOURNAL_SCHEMA, `The journal of ${location.id}`);
    this.#isFirstVersion = head.includes(`"${FIRST_JOURNAL_SCHEMA}"`);
    let lines = bytes.subarray(0, bytes.lastIndexOf(NEWLINE) + 1);
    let sealed = isSealed(lines);
    // A power cut can also leave a last line whose end reached the disk and whose start did not.
    if (!sealed && !jsonObject(lines.toString('utf8', lastLineStart(lines)))) {
      lines = lines.subarray(0, lastLineStart(lines));
      sealed = isSealed(lines);
    }
    this.lines = lines;
    this.size = bytes.length;
    const isGenuine = sealed && head.includes(`"run_id":"${location.id}"`);
    if (!isGenuine && lines.length > 0) this.integrity = 'altered';
    else this.integrity = sealed && lines.length === bytes.length ? 'intact' : 'torn';
  }

  /** The entries from a byte offset on. Lines that cannot be read are left out; they make the journal `altered`. */
  entries(from = 0, migrate = migrateFirstVersion()): Entry[] {
    return this.lines
      .toString('utf8', from)
      .split('\n')
      .slice(0, -1)
      .flatMap((line) => parseEntry(line, this.#isFirstVersion ? migrate : undefined) ?? []);
  }

  launch(): Entry<'launched'> | undefined {
    const first = parseEntry(this.lines.toString('utf8', 0, this.lines.indexOf(NEWLINE)));
    return first?.type === 'launched' ? first : undefined;
  }

  last(): Entry | undefined {
    return this.entries(lastLineStart(this.lines))[0];
  }
}

export class JournalWriter {
  readonly #fd: number;
  #chain: Hash;
  #length: number;

  /** Goes on after `lines`, and drops whatever else the file holds. */
  constructor(path: string, lines: Buffer = Buffer.alloc(0)) {
    this.#fd = openSync(path, 'a', 0o600);
    this.#chain = createHash('sha256').update(lines);
    this.#length = lines.length;
    ftruncateSync(this.#fd, lines.length);
    if (lines.length > 0) return;
    const directory = openSync(dirname(path), 'r');
    fsyncSync(directory);
    closeSync(directory);
  }

  append(event: RunEvent): Entry {
    const entry = { at: Date.now(), ...event };
    const body = `${JSON.stringify(entry).slice(0, -1)},"hash":"`;
    const chain = this.#chain.copy().update(body);
    const seal = `${chain.copy().digest('hex')}"}\n`;
    try {
      writeFileSync(this.#fd, body + seal);
      if (!UNSYNCED.has(event.type)) fdatasyncSync(this.#fd);
      // A request that a power cut hides would go uncounted, but it need not wait for the disk.
      else if (event.type === 'request_forwarded') fdatasync(this.#fd, () => {});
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
