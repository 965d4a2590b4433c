import { refuseNewer } from '../support/versions.ts';
import { ChainedFile, ChainWriter, lastLineStart, NEWLINE } from './chained-file.ts';
import { JOURNAL_SCHEMA } from './events/run.ts';
import { type Entry, RunEvent } from './events.ts';
import { journalPath, type RunLocation } from './layout.ts';
import { FIRST_JOURNAL_SCHEMA, type Migration, migrateFirstVersion } from './migrate.ts';

/** Losing one of these to a power cut loses no work, since a resume finds it out again. */
const UNSYNCED = new Set<RunEvent['type']>(['entered', 'asked', 'checked', 'judged', 'read_back', 'cleared']);

function parseEntry(line: string, migrate?: Migration): Entry | undefined {
  try {
    const value = JSON.parse(line) as { at: number; type: string };
    const isTime = typeof value.at === 'number' && !Number.isNaN(new Date(value.at).getTime());
    return isTime ? { ...RunEvent.parse(migrate?.(value) ?? value), at: value.at } : undefined;
  } catch {
    return undefined;
  }
}

/** A journal as it is on disk, without a torn last line. */
export class StoredJournal extends ChainedFile {
  constructor(location: RunLocation) {
    super(journalPath(location), `"run_id":"${location.id}"`);
    refuseNewer(this.head, JOURNAL_SCHEMA, `The journal of ${location.id}`);
  }

  /** The entries from a byte offset on. Lines that cannot be read are left out; they make the journal `altered`. */
  entries(from = 0, migrate = migrateFirstVersion()): Entry[] {
    const isFirstVersion = this.head.includes(`"${FIRST_JOURNAL_SCHEMA}"`);
    return this.linesFrom(from).flatMap((line) => parseEntry(line, isFirstVersion ? migrate : undefined) ?? []);
  }

  launch(): Entry<'launched'> | undefined {
    const first = parseEntry(this.lines.toString('utf8', 0, this.lines.indexOf(NEWLINE)));
    return first?.type === 'launched' ? first : undefined;
  }

  last(): Entry | undefined {
    return this.entries(lastLineStart(this.lines))[0];
  }
}

export class JournalWriter extends ChainWriter {
  append(event: RunEvent): Entry {
    // A power cut that hides one of these costs tokens, but the next step need not wait for the disk.
    if (event.type === 'request_forwarded' || event.type === 'turn_ended') return this.write(event, 'soon');
    return this.write(event, UNSYNCED.has(event.type) ? 'never' : 'now');
  }
}
