import { setTimeout as sleep } from 'node:timers/promises';
import type { Entry, RunEvent } from '../journal/events.ts';
import { JournalWriter } from '../journal/file.ts';
import { journalPath, type RunLocation } from '../journal/layout.ts';
import { loadRun } from '../journal/load.ts';
import { openPresence } from '../lease/presence.ts';
import { Leases } from '../lease/table.ts';
import { identify } from '../process/identity.ts';
import { readRun } from '../status/read.ts';
import type { Status } from '../status/schema.ts';
import type { Repository } from '../workspace/git/git.ts';
import { StillRunning } from './still-running.ts';

const POLL_MS = 50;
/** A process holds a run's lease for a moment before and after its journal says so. */
const PATIENCE_MS = 10_000;

/** Tries again for as long as another landing has the run. */
export async function afterOtherLandings<T>(
  location: RunLocation,
  signal: AbortSignal,
  takeRun: () => Promise<T>,
): Promise<T> {
  for (let giveUpAt = performance.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
    try {
      return await takeRun();
    } catch (error) {
      if (!(error instanceof StillRunning)) throw error;
      const { state, running, unseen } = readRun(location);
      if (running && state?.landings.session && !unseen) giveUpAt = performance.now() + PATIENCE_MS;
      else if (running || performance.now() > giveUpAt) throw error;
      signal.throwIfAborted();
    }
  }
}

/** Reads a run's status once no other landing has the run, since it reads as running meanwhile. */
export function statusAfterLandings(
  location: RunLocation,
  signal: AbortSignal,
  read: () => Promise<Status>,
): Promise<Status> {
  const readIfIdle = async (): Promise<Status> => {
    const status = await read();
    if (status.state === 'running') throw new StillRunning(location);
    return status;
  };
  return afterOtherLandings(location, signal, readIfIdle).catch(read);
}

/** Adds one event to the journal of a run that has no supervisor. */
export async function appendToRun(repository: Repository, location: RunLocation, event: RunEvent): Promise<Entry> {
  const presence = await openPresence(repository, location.home.directory);
  const holder = identify(process.pid);
  const leases = Leases.ofGroup(repository.commonDir, location.id, holder);
  try {
    presence.announce(location.id, holder);
    if ((await leases.claim([])) || readRun(location).running) throw new StillRunning(location);
    const writer = new JournalWriter(journalPath(location), loadRun(location).stored.lines);
    try {
      return writer.append(event);
    } finally {
      writer.close();
    }
  } finally {
    leases.release();
    presence.close();
  }
}
