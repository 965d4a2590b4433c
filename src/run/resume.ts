import { randomUUID } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { openScratchAndSandbox } from '../jobs/machine.ts';
import type { Entry } from '../journal/events.ts';
import { JournalWriter } from '../journal/file.ts';
import { Journal } from '../journal/journal.ts';
import { journalPath, type RunLocation, refPrefix } from '../journal/layout.ts';
import { loadRun } from '../journal/load.ts';
import type { RunState } from '../journal/state.ts';
import type { Waivable } from '../journal/waivers.ts';
import { openPresence } from '../lease/presence.ts';
import { Leases } from '../lease/table.ts';
import { reviewerOf } from '../plan/roles.ts';
import type { Settings } from '../plan/settings.ts';
import { identify } from '../process/identity.ts';
import { type Handover, Presence } from '../process/presence.ts';
import { assertQueueUsable } from '../queue/open-executor.ts';
import { originOf } from '../status/find.ts';
import { readRun } from '../status/read.ts';
import { FakError, unlessMissing } from '../support/errors.ts';
import { REJECTED_BY_CHECKS, type RejectionReason } from '../verify/records.ts';
import { keptWorkspaces } from '../workspace/cache/cache.ts';
import type { Repository } from '../workspace/git/git.ts';
import { findRepository, resolveCommit } from '../workspace/git/repository.ts';
import { Group } from './group.ts';
import { recordLeftMessages } from './inbox.ts';
import { assertCanBeAddressed, messageEvent } from './message-routing.ts';
import { assertNotNested, leaseHeld, type Session, supervisorUnseen } from './session.ts';
import { StillRunning } from './still-running.ts';
import { assertAgentsUsable } from './usable-agents.ts';
import { chooseWaivers, waiverEvent } from './waive.ts';

export interface Resumption {
  correct?: (settings: Settings) => Settings;
  message?: { text: string; assignment?: string };
  /** Waives what rejected this assignment, or without one each. */
  waive?: { assignment?: string };
  /** Only to pin what a crash left: it needs no agent and no lease on any path. */
  salvageOnly?: boolean;
  /** To check the result on a branch's tip, and not to go on with the run. It needs no lease on any path. */
  landing?: Pick<Entry<'tip_opened'>, 'onto' | 'tip' | 'pr' | 'force'>;
  /** The run's group, if this process supervises it already. */
  group?: Group;
  onEntry?: (entry: Entry) => void;
}

async function launchRepository({ home }: RunLocation, { launch }: RunState): Promise<Repository> {
  return (await originOf(home, launch.worktree)) ?? findRepository();
}

/** A resume must get the task file's paths and those that were worked on. It waits for any others later, as a launch does. */
function pathsToRetake({ assignments, launch, settings }: RunState, waivers: readonly Waivable[]): string[] {
  const begun = [...assignments.values()].filter(({ attempts }) => attempts.length > 0).map(({ spec }) => spec);
  const held = [...(settings.solo ? [] : (launch.task.assignments ?? [])), ...begun].flatMap(({ write }) => write);
  return [...held, ...waivers.flatMap(({ reason, paths }) => (reason === 'outside_lease' ? paths : []))];
}

/** A git that died with the machine leaves its lock on one of the run's own refs. */
function unlockRefs({ commonDir }: Repository, { id }: RunLocation): void {
  const directory = join(commonDir, refPrefix(id));
  for (const name of unlessMissing(() => readdirSync(directory, { recursive: true, encoding: 'utf8' })) ?? []) {
    if (name.endsWith('.lock')) rmSync(join(directory, name), { force: true });
  }
}

/** After a verdict or a stop, the user may have mended what a check failed for. A review stands until the reviewer changes. */
function reasonsToReconsider({ ending, runSettings: before }: RunState, settings: Settings): RejectionReason[] {
  const mayBeMended =
    ending?.type === 'finished' || ending?.cause === 'environment' || !isDeepStrictEqual(before, settings);
  const hasNewReviewer = !isDeepStrictEqual(reviewerOf(before), reviewerOf(settings));
  return [...(mayBeMended ? REJECTED_BY_CHECKS : []), ...(hasNewReviewer ? ['review_rejected' as const] : [])];
}

/** Takes over a run that has no supervisor. */
export async function resumeRun(location: RunLocation, resumption: Resumption): Promise<Session> {
  assertNotNested();
  const { state } = loadRun(location);
  const membership = state.launch.group;
  if (!membership || resumption.group || resumption.salvageOnly) return resumeLoaded(location, state, resumption);
  // Alone, a member still spends from its group's cap, and so must be the only one who does.
  // The cap and the clock of rivals are those of the one task, so the user may correct them here.
  const correct = membership.kind === 'rivals' ? resumption.correct : undefined;
  const group = await Group.resume({ home: location.home, id: membership.id }, correct);
  try {
    return { ...(await resumeLoaded(location, state, { ...resumption, group })), closesGroup: true };
  } catch (error) {
    group.close();
    throw error;
  }
}

async function resumeLoaded(location: RunLocation, state: RunState, resumption: Resumption): Promise<Session> {
  const repository = resumption.group?.repository ?? (await launchRepository(location, state));
  const presence = await openPresence(repository, location.home.directory);
  try {
    return await takeOver(location, repository, presence, resumption);
  } catch (error) {
    presence.close();
    throw error instanceof StillRunning && readRun(location).unseen ? supervisorUnseen(location) : error;
  }
}

async function takeOver(
  location: RunLocation,
  repository: Repository,
  presence: Presence,
  { correct, message, waive, salvageOnly, landing, group, onEntry }: Resumption,
): Promise<Session> {
  const supervisor = identify(process.pid);
  presence.announce(location.id, supervisor);
  const leases = new Leases(repository.commonDir, location.id, supervisor, group?.location.id);
  if (await leases.claim([])) throw new StillRunning(location);
  try {
    // A supervisor gives up its lease just before its last line. Only when that is written can nobody add to the journal.
    if (readRun(location).running) throw new StillRunning(location);
    const { stored, state } = loadRun(location);
    const before = landing ? state.settings : state.runSettings;
    const settings = correct?.(before) ?? before;
    assertCanBeAddressed(state, message?.assignment);
    const waivers = waive ? chooseWaivers(state, waive.assignment) : [];
    if (!(await resolveCommit(repository, state.launch.base.commit))) {
      throw new FakError(`The base of ${location.id} is no longer in the repository. Start a new run.`);
    }
    const specs = [...state.assignments.values()].map(({ spec }) => spec);
    const takesNoWork = salvageOnly || landing !== undefined;
    const warnings = takesNoWork
      ? []
      : await assertAgentsUsable(settings, specs.length > 0 ? specs : state.launch.task.assignments);
    if (!takesNoWork) await assertQueueUsable(settings, repository, state.launch.base.commit);
    const conflict = takesNoWork ? undefined : await leases.claim(pathsToRetake(state, waivers));
    if (conflict) throw leaseHeld(conflict);
    if (!state.ending) unlockRefs(repository, location);
    state.closeSession();
    if (landing && state.ending?.type !== 'finished') throw new StillRunning(location);
    const scratchAndSandbox = await openScratchAndSandbox(repository, location.id, settings);

    const resumed = {
      type: 'resumed' as const,
      supervisor,
      workspaces: keptWorkspaces(repository, location.id),
      settings,
      reconsider: reasonsToReconsider(state, settings),
    };
    const journal = new Journal(new JournalWriter(journalPath(location), stored.lines), state, onEntry);
    const { reconsider: _, ...session } = resumed;
    journal.record(landing ? { ...session, ...landing, type: 'tip_opened' } : resumed);
    for (const waiver of waivers) journal.record(waiverEvent(state, waiver));
    if (!landing) recordLeftMessages(location, journal);
    if (message) journal.record(messageEvent(state, { id: randomUUID(), ...message }, { going: false }));
    for (const warning of warnings) journal.warn(warning.code, warning.message);
    return { location, repository, journal, leases, presence, group, ...scratchAndSandbox };
  } catch (error) {
    leases.release();
    throw error;
  }
}

/** Takes up a run that another process launched for this one. */
export async function adoptRun(location: RunLocation, handover: Handover): Promise<Session> {
  const presence = Presence.adopt(handover);
  const { stored, state } = loadRun(location);
  const repository = await launchRepository(location, state);
  const membership = state.launch.group;
  const leases = new Leases(repository.commonDir, location.id, identify(process.pid), membership?.id);
  if (leases.take([])) throw new FakError(`The run ${location.id} has another supervisor.`);
  const journal = new Journal(new JournalWriter(journalPath(location), stored.lines), state);
  const scratchAndSandbox = await openScratchAndSandbox(repository, location.id, state.settings);
  const group = membership && (await Group.resume({ home: location.home, id: membership.id }));
  return { location, repository, journal, leases, presence, group, closesGroup: true, ...scratchAndSandbox };
}
