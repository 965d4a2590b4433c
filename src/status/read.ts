import { existsSync, statSync } from 'node:fs';
import { verifyAuditLog } from '../gateway/audit.ts';
import type { Integrity } from '../journal/chained-file.ts';
import { StoredJournal } from '../journal/file.ts';
import { auditPath, journalPath, type RunLocation } from '../journal/layout.ts';
import { isApplied, isCleaned } from '../journal/load.ts';
import { RunState } from '../journal/state.ts';
import { mayBeRunning, SupervisorProbe } from '../process/liveness.ts';
import type { Repository } from '../workspace/git/git.ts';
import { isLost, refTips } from '../workspace/result/publish.ts';
import { asCleaned } from './cleaned.ts';
import { withBranchState } from './landing.ts';
import { alteredOutcome } from './outcome.ts';
import { projectStatus } from './projection.ts';
import { rivalRuns, withRivals } from './rivals.ts';
import type { Status } from './schema.ts';
import { statusWithoutJournal } from './without-journal.ts';

export interface Reading {
  /** Undefined when the journal's first line is gone. */
  state?: RunState;
  integrity: Integrity;
  running: boolean;
  /** It counts as running only because its supervisor cannot be seen from here. */
  unseen?: boolean;
}

export const UNSEEN_SUPERVISOR =
  'Its supervisor started on another machine or in a container, and whether it still lives cannot be seen from here.';

export function probeSupervisor({ home, id }: RunLocation, { supervisor }: RunState): SupervisorProbe {
  return new SupervisorProbe(home.directory, id, supervisor);
}

/** A kill during a launch may leave a journal without its first line. Nothing was spent then. */
export function isLaunched(location: RunLocation): boolean {
  return existsSync(journalPath(location)) && new StoredJournal(location).lines.length > 0;
}

/** A run as it is on disk now. */
export function readRun(location: RunLocation): Reading {
  for (;;) {
    const stored = new StoredJournal(location);
    const state = RunState.of(stored.entries());
    const liveness = state && !state.ending ? probeSupervisor(location, state).liveness() : 'dead';
    const running = mayBeRunning(liveness);
    // A supervisor may have written its last line, and exited, since the file was read.
    if (!running && statSync(journalPath(location)).size !== stored.size) continue;
    if (!running) state?.closeSession();
    return { state, integrity: stored.integrity, running, unseen: liveness === 'unknown' };
  }
}

function auditOf(location: RunLocation, { auditPins, spend }: RunState, running: boolean): Status['guard']['audit'] {
  const path = auditPath(location);
  if (!existsSync(path)) return spend.forwarded > 0 ? 'broken' : 'none';
  const pins = auditPins.length > 0 ? auditPins : [undefined];
  // A row that is being written is not a broken one.
  const holds = (): boolean => pins.every((pin) => verifyAuditLog(path, pin).intact);
  return holds() || (running && holds()) ? 'intact' : 'broken';
}

/** `repository` is asked whether the result is still on its ref. Without one, that is assumed. */
export async function statusOf(location: RunLocation, reading: Reading, repository?: Repository): Promise<Status> {
  const { state, integrity } = reading;
  const own = await ownStatus(location, reading, repository);
  if (!state?.launch.rivals || integrity === 'altered') return own;
  const ofRival = async (rival: RunLocation): Promise<Status | undefined> =>
    isLaunched(rival) ? ownStatus(rival, readRun(rival), repository) : undefined;
  return withRivals(own, state, await Promise.all(rivalRuns(location, state).map(ofRival)));
}

async function ownStatus(
  location: RunLocation,
  { state, integrity, running, unseen }: Reading,
  repository?: Repository,
): Promise<Status> {
  if (!state) {
    const unknown = { launched_at: '', requested_profile: '', resolved_profile: '', work_class: '' };
    const identity = { ...unknown, session_id: location.id, run_id: location.id };
    const status = statusWithoutJournal(identity, alteredOutcome(), []);
    return { ...status, state: 'attention', journal_path: journalPath(location) };
  }
  const result = state.ending?.type === 'finished' ? state.ending.result : null;
  const resultLost =
    !!result && !!repository && (await isLost(repository, result, await refTips(repository, result.ref)));
  const recorded = projectStatus(
    state,
    { location, integrity, running, resultLost },
    auditOf(location, state, running),
  );
  const status =
    repository && !isCleaned(location) ? await withBranchState(recorded, state, location, repository) : recorded;
  if (result && status.outcome.verdict === 'verified' && !status.landed && isApplied(location, result)) {
    // The result is already in the working tree, so `git merge` would refuse to overwrite it.
    status.outcome = { ...status.outcome, next: { action: 'review_working_tree' } };
  }
  if (unseen) {
    const message = `${UNSEEN_SUPERVISOR} If it is dead, run \`cancel --assume-dead\`.`;
    status.warnings = [...status.warnings, { code: 'unseen_supervisor', message }];
  }
  return !running && isCleaned(location) ? asCleaned(status) : status;
}
