import { StoredJournal } from '../journal/file.ts';
import { readGroup } from '../journal/group.ts';
import { type Home, homeOf, type RunLocation } from '../journal/layout.ts';
import { wasCleaned } from '../status/cleaned.ts';
import { findRun, isWaveId, repositoryOf } from '../status/find.ts';
import { readRun, statusOf } from '../status/read.ts';
import { standingRun } from '../status/rivals.ts';
import type { Status } from '../status/schema.ts';
import { receiptStatus } from '../status/without-journal.ts';
import { FakError, usageError } from '../support/errors.ts';
import { isSound } from '../verify/verdict.ts';
import type { Repository } from '../workspace/git/git.ts';
import { findRepository } from '../workspace/git/repository.ts';

/** Names a run or a wave. With neither `run` nor `session`, it is the newest from this working tree. */
export interface RunQuery {
  /** An id, or the start of one. */
  run?: string;
  session?: string;
  /** Names the run of one item of that wave. */
  item?: string;
  /** Where runs are stored, if the user chose that. */
  home?: string;
}

export interface FoundRun {
  /** For a contest that has finished, the run of the rival whose status it has. */
  location: RunLocation;
  /** What a message or a resume goes to. It differs for a contest with no winner, where all the rivals go on. */
  resumable: RunLocation;
  repository: Repository;
  /** Reads it afresh each time. */
  status: () => Promise<Status>;
}

export interface FoundWave {
  wave: RunLocation;
  repository?: Repository;
}

/** It has no location if there is only a receipt. */
type FoundStatus = Partial<FoundRun> & Pick<FoundRun, 'status'>;

/** With a chosen home, runs can be read from outside any repository. */
export async function openHome(chosen: string | undefined): Promise<{ home: Home; repository?: Repository }> {
  const repository = chosen ? await findRepository().catch(() => undefined) : await findRepository();
  return { home: homeOf(repository?.commonDir ?? '', chosen), repository };
}

/** The run or the wave that a query names. */
export async function findSubject(query: RunQuery): Promise<FoundStatus | FoundWave> {
  const { home, repository: here } = await openHome(query.home);
  const found = findRun(home, { prefix: query.run, session: query.session, here });
  if (typeof found === 'string' && isWaveId(found)) {
    const wave = { home, id: found };
    if (query.item !== undefined) return runAt((await import('./wave-item.ts')).runOfItem(wave, query.item), here);
    return { wave, repository: await repositoryOf(home, readGroup(wave).worktree, here) };
  }
  if (query.item !== undefined)
    throw usageError("--item names an item of a wave, and this is a run. Give the wave's id.");
  if (typeof found !== 'string') return { status: () => receiptStatus(home, found) };
  return runAt({ home, id: found }, here);
}

export async function findWave(query: RunQuery): Promise<FoundWave | undefined> {
  const found = await findSubject(query);
  return 'wave' in found ? found : undefined;
}

/** The status of a run, or of a receipt that has no journal. */
export async function findStatus(query: RunQuery): Promise<FoundStatus> {
  const found = await findSubject(query);
  if ('wave' in found) throw (await import('./wave-item.ts')).itemNeeded(found.wave);
  return found;
}

function runsOfContest(contest: RunLocation): Pick<FoundRun, 'location' | 'resumable'> {
  const { state } = readRun(contest);
  const location = standingRun(contest, state);
  // `accept` may have made the closest rival sound since.
  const ending = state?.choice?.won === false ? readRun(location).state?.ending : undefined;
  const isOpen = ending?.type === 'finished' && !isSound(ending.outcome.verdict);
  return { location, resumable: isOpen ? contest : location };
}

async function runAt(location: RunLocation, here: Repository | undefined): Promise<FoundStatus> {
  const { home } = location;
  const launch = new StoredJournal(location).launch();
  const repository = await repositoryOf(home, launch?.worktree, here);
  const runs = launch?.rivals ? runsOfContest(location) : { location, resumable: location };
  return { ...runs, repository, status: () => currentStatus(location, repository) };
}

/** After a crash the journal does not know all the work, so the workspaces are read too. */
async function currentStatus(location: RunLocation, repository: Repository | undefined): Promise<Status> {
  const reading = readRun(location);
  const status = await statusOf(location, reading, repository);
  if (status.stopped !== 'crashed' || !repository || !reading.state || wasCleaned(status)) return status;
  return (await import('./unsaved-work.ts')).withUnsavedWork(status, repository, reading.state);
}

/** A run that has a journal and a repository. */
export async function findJournalledRun(query: RunQuery): Promise<FoundRun> {
  const { location, resumable, repository, status } = await findStatus(query);
  if (!location || !resumable)
    throw new FakError('That run has a receipt and no journal, so only its status can be read.');
  return { location, resumable, repository: repository ?? (await findRepository()), status };
}
