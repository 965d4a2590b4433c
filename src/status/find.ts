import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { StoredJournal } from '../journal/file.ts';
import { groupIds, isGroup } from '../journal/group.ts';
import {
  type Home,
  journalPath,
  newestRunPaths,
  receiptPath,
  receiptsDirectory,
  runsDirectory,
} from '../journal/layout.ts';
import { type Receipt, readReceipt } from '../journal/receipt.ts';
import { FakError, unlessMissing, usageError } from '../support/errors.ts';
import { listIfThere, readIfThere } from '../support/files.ts';
import { listed, oneLine } from '../support/text.ts';
import type { Repository } from '../workspace/git/git.ts';
import { findRepository, stateDirectory } from '../workspace/git/repository.ts';

/** A run or a wave of ours, by its id, or a run of which there is only a receipt. */
export type Found = string | Receipt;

export interface Query {
  /** An id, or the start of one, with or without `orch-` or `wave-`. */
  prefix?: string;
  session?: string;
  /** Without either, it is the newest run of this working tree. */
  here?: Repository;
}

const hasJournal = (home: Home, id: string): boolean => /^[\w-]+$/.test(id) && existsSync(journalPath({ home, id }));

export function runIds(home: Home): string[] {
  return listIfThere(runsDirectory(home)).filter((id) => hasJournal(home, id));
}

export const isWaveId = (id: string): boolean => id.startsWith('wave-');
export const waveIds = (home: Home): string[] => groupIds(home).filter(isWaveId);
const isStored = (home: Home, id: string): boolean => (isWaveId(id) ? isGroup({ home, id }) : hasJournal(home, id));

function newestFirst(paths: readonly string[]): string[] {
  return paths
    .map((path) => ({ path, modified: unlessMissing(() => statSync(path).mtimeMs) ?? 0 }))
    .sort((a, b) => b.modified - a.modified)
    .map(({ path }) => path);
}

/** The newest receipt that matches and has no journal. */
function bareReceipt(home: Home, matches: (id: string) => boolean = () => true): Receipt | undefined {
  const paths = listIfThere(receiptsDirectory(home))
    .map((name) => join(receiptsDirectory(home), name))
    .filter((path) => path.endsWith('.json'));
  for (const path of newestFirst(paths)) {
    const receipt = readReceipt(path);
    if (receipt && !hasJournal(home, receipt.run_id) && matches(receipt.run_id)) return receipt;
  }
  return undefined;
}

function newest(home: Home, here: Repository | undefined): Found | undefined {
  const [note] = newestFirst(here ? newestRunPaths(home, here) : []);
  const noted = note && readIfThere(note);
  if (noted) {
    // An older run's verdict must not stand in for this one's.
    const found = isStored(home, noted) ? noted : bareReceipt(home, (id) => id === noted);
    if (found) return found;
    throw new FakError(`The journal of the newest run, ${oneLine(noted)}, is gone.`).suggesting({ action: 'list' });
  }
  const launches = runIds(home).flatMap((id) => {
    const launch = new StoredJournal({ home, id }).launch();
    return launch ? [{ ...launch, id: launch.group?.kind === 'wave' ? launch.group.id : id }] : [];
  });
  // A working tree that is gone may be this one, moved.
  const ours = launches.filter(
    (launch) => home.chosen || launch.worktree === here?.root || !existsSync(launch.worktree),
  );
  return ours.sort((a, b) => b.at - a.at)[0]?.id ?? bareReceipt(home);
}

function byPrefix(home: Home, prefix: string): Found | undefined {
  if (isStored(home, prefix)) return prefix;
  const matches = (id: string): boolean => ['', 'orch-', 'wave-'].some((kind) => id.startsWith(kind + prefix));
  const ids = [...listIfThere(runsDirectory(home)), ...waveIds(home)].filter((id) => matches(id) && isStored(home, id));
  if (ids.length > 1)
    throw usageError(`${oneLine(prefix)} matches more than one run: ${listed(ids)}. Give more of the id.`);
  return ids[0] ?? bareReceipt(home, matches);
}

function bySession(home: Home, session: string): Found | undefined {
  const receipt = readReceipt(receiptPath(home, session));
  return receipt && hasJournal(home, receipt.run_id) ? receipt.run_id : receipt;
}

export function findRun(home: Home, { prefix, session, here }: Query): Found {
  const found = prefix ? byPrefix(home, prefix) : session ? bySession(home, session) : newest(home, here);
  if (found) return found;
  const named = oneLine(prefix ?? `of the session ${session}`);
  if (prefix || session) throw new FakError(`There is no run ${named}.`).suggesting({ action: 'list' });
  throw new FakError('No run was launched from here.').suggesting({ action: 'start_run' });
}

/** The working tree that a run was launched from. Not if it is gone, or if the journal is in a copy of that repository. */
export async function originOf(home: Home, worktree: string): Promise<Repository | undefined> {
  const origin = existsSync(worktree) ? await findRepository(worktree).catch(() => undefined) : undefined;
  return origin && (home.chosen || stateDirectory(origin.commonDir) === home.directory) ? origin : undefined;
}

/** The repository that has a run's refs. It is `here`, unless the user's own home holds the runs of several. */
export async function repositoryOf(
  home: Home,
  worktree: string | undefined,
  here: Repository | undefined,
): Promise<Repository | undefined> {
  if (!home.chosen || worktree === undefined || worktree === here?.root) return here;
  const origin = await originOf(home, worktree);
  return origin && origin.commonDir !== here?.commonDir ? origin : here;
}

export function unknownAssignment(id: string, known: readonly string[]): FakError {
  return usageError(`This run has no assignment ${oneLine(id)}. It has ${listed(known, 20) || 'none'}.`);
}
