// After a crash, half-done work is only in its workspace. Since then the repository may have moved, or the sandbox may
// have changed. A workspace is therefore read where it is and never taken over, which is safe in a copy too.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { AssignmentRecord, Attempt } from '../journal/assignment-record.ts';
import type { RunState } from '../journal/state.ts';
import { errorMessage } from '../support/errors.ts';
import { privateDirectory, removeTrees } from '../support/files.ts';
import { oneLine } from '../support/text.ts';
import type { Warning } from '../support/warning.ts';
import { cacheRoot, firstReleaseCache, keptWorkspaces } from '../workspace/cache/cache.ts';
import type { Repository } from '../workspace/git/git.ts';
import { History } from '../workspace/git/history.ts';
import { Snapshot } from '../workspace/git/snapshot.ts';
import { type KeptEffect, readKept } from '../workspace/kept.ts';
import { pinEffect, startOf } from './attempt.ts';
import type { Run } from './run.ts';
import { type OpenAttempt, workerTreeOf } from './worker-turn.ts';

/** An assignment whose last attempt may have work that no ref holds, and the workspace in which it worked. */
interface Unsaved {
  record: AssignmentRecord;
  attempt: Attempt;
  directory: string;
}

/** Release 0.1.0 did not record where its workspaces were. */
function firstReleaseWorkspaces(repository: Repository, { launch }: RunState): string {
  const [here = '', atLaunch = ''] = [repository.commonDir, join(launch.worktree, '.git')].map((commonDir) =>
    join(firstReleaseCache(repository, commonDir), 'runs', launch.run_id, 'work'),
  );
  return existsSync(atLaunch) && !existsSync(here) ? atLaunch : here;
}

function unsavedIn(repository: Repository, state: RunState): Unsaved[] {
  return [...state.assignments.values()].flatMap((record) => {
    const attempt = record.attempts.at(-1);
    if (!attempt || attempt.undone || (attempt.readBack && attempt.rejection?.reason !== 'too_large')) return [];
    const directory = join(attempt.workspaces ?? firstReleaseWorkspaces(repository, state), record.spec.id);
    return [{ record, attempt, directory }];
  });
}

async function reopen(run: Pick<Run, 'state' | 'history'>, { record, attempt }: Unsaved): Promise<OpenAttempt> {
  return { record, attempt, start: await startOf(run, attempt.parents) };
}

function readAt(
  directory: string,
  open: OpenAttempt,
  history: History,
  scratch: string,
): Promise<KeptEffect | undefined> {
  const { artifacts, placeholders } = workerTreeOf(open);
  return readKept(history, scratch, { directory, start: open.start, artifacts, placeholders });
}

const warning = (message: string): Warning => ({ code: 'unsaved_work', message });

/** A workspace that is missing from a cache that is still there was never made, or was pinned. */
function outOfReach({ record, attempt, directory }: Unsaved): Warning[] {
  if (!attempt.workspaces || existsSync(join(attempt.workspaces, '../..'))) return [];
  return [
    warning(
      `The workspace of ${record.spec.id} was at ${directory}, which is gone or cannot be reached from here. Work in it that was never pinned to a ref is left out.`,
    ),
  ];
}

const tooLarge = ({ record }: Unsaved, directory: string): Warning =>
  warning(`The work of ${record.spec.id} is too large to pin to a ref. It stays in ${directory} until \`clean\`.`);

/** Frees a workspace's name, and deletes nothing. Returns its new path. */
function setAside(directory: string): string {
  const aside = `${directory}~${randomUUID().slice(0, 8)}`;
  renameSync(directory, aside);
  return aside;
}

/** Pins the work in each workspace. Where this supervisor cannot go on in one, the worker's new one starts from that. */
export async function recoverWork(run: Run, scratch: string): Promise<void> {
  const { repository, location, state, journal } = run;
  const own = keptWorkspaces(repository, location.id);
  for (const [id, { attempts }] of state.assignments) {
    // The assignment has been worked on in another place since this workspace was left.
    if (attempts.at(-1)?.workspaces !== own && existsSync(join(own, id))) setAside(join(own, id));
  }
  for (const unsaved of unsavedIn(repository, state)) {
    const { record, attempt, directory } = unsaved;
    const isOwn = attempt.workspaces === own;
    const open = await reopen(run, unsaved);
    const inUsableWorkspace = isOwn && (await run.executor.salvage(workerTreeOf(open)));
    if (inUsableWorkspace) {
      await pinEffect(run, open, inUsableWorkspace);
      continue;
    }
    const kept = await readAt(directory, open, run.history, scratch);
    const warnings = kept ? [] : outOfReach(unsaved);
    if (kept?.effect.fits) await pinEffect(run, open, kept.effect);
    else if (kept) warnings.push(tooLarge(unsaved, isOwn ? setAside(directory) : directory));
    if (kept?.mayMissDeletions) {
      const consequence = 'If it deleted a directory and made it again, the old files of that directory are back.';
      warnings.push(warning(`The workspace of ${record.spec.id} was read without overlay support. ${consequence}`));
    }
    for (const { code, message } of warnings) journal.warn(code, message);
  }
}

export interface UnsavedWork {
  /** By assignment: what its workspace holds. The commit is on no ref, and there is none if nothing changed. */
  found: Map<string, { changed: string[]; commit?: string }>;
  /** About the workspaces that cannot be shown. */
  warnings: Warning[];
}

/** Reads the workspaces of a run that has no supervisor. It changes no ref and no journal. */
export async function findUnsavedWork(repository: Repository, state: RunState): Promise<UnsavedWork> {
  const work: UnsavedWork = { found: new Map(), warnings: [] };
  let run: Pick<Run, 'state' | 'history'> | undefined;
  for (const unsaved of unsavedIn(repository, state)) {
    const { record, directory } = unsaved;
    if (!existsSync(directory)) {
      work.warnings.push(...outOfReach(unsaved));
      continue;
    }
    let scratch: string | undefined;
    try {
      scratch = mkdtempSync(join(privateDirectory(cacheRoot(repository)), 'trash-'));
      const { base, author } = state.launch;
      run ??= { state, history: new History(repository, await Snapshot.read(repository, base), author) };
      const open = await reopen(run, unsaved);
      const kept = await readAt(directory, open, run.history, scratch);
      if (kept?.effect.fits) {
        const { changes } = kept.effect;
        const end = changes.length > 0 ? await run.history.withChanges(open.start, changes) : undefined;
        work.found.set(record.spec.id, { changed: changes.map(({ path }) => path), commit: end?.commit });
      } else if (kept) work.warnings.push(tooLarge(unsaved, directory));
    } catch (error) {
      // Reading stores objects, which a full disk or a read-only repository refuses.
      const cause = oneLine(errorMessage(error));
      work.warnings.push(warning(`The workspace of ${record.spec.id}, ${directory}, cannot be read: ${cause}`));
    } finally {
      if (scratch) await removeTrees([scratch]);
    }
  }
  return work;
}
