import { randomBytes } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { openScratchAndSandbox } from '../jobs/machine.ts';
import { JOURNAL_SCHEMA } from '../journal/events/run.ts';
import type { Entry } from '../journal/events.ts';
import { JournalWriter } from '../journal/file.ts';
import { addMember } from '../journal/group.ts';
import { Journal } from '../journal/journal.ts';
import { journalPath, newestRunPaths, type RunLocation, refPrefix, runDirectory } from '../journal/layout.ts';
import { RunState } from '../journal/state.ts';
import { openPresence } from '../lease/presence.ts';
import { Leases } from '../lease/table.ts';
import type { Labels } from '../plan/labels.ts';
import type { Plan } from '../plan/plan.ts';
import { identify } from '../process/identity.ts';
import type { Presence } from '../process/presence.ts';
import { privateDirectory, removeTrees } from '../support/files.ts';
import type { Warning } from '../support/warning.ts';
import { pinAndListBase } from '../workspace/base.ts';
import { keptWorkspaces, runCache } from '../workspace/cache/cache.ts';
import { writeCommits } from '../workspace/git/commits.ts';
import { type Repository, tryGit } from '../workspace/git/git.ts';
import { Snapshot } from '../workspace/git/snapshot.ts';

import { type CommitStyle, readCommitStyle } from '../workspace/result/commit-style.ts';
import type { Group } from './group.ts';

import { storeInputs } from './inputs.ts';
import { type AllowedLaunch, checkLaunch, type Launch, launchWarnings } from './launch-checks.ts';
import { launchReceipt, sessionIdFor, storeReceipt } from './receipt.ts';
import { leaseHeld, type Session } from './session.ts';
import { StillRunning } from './still-running.ts';

export type { Launch };

/** A run of a group. With an item among its labels, its `max_tokens` is that item's share of the group's cap. */
export interface MemberLaunch extends Pick<Launch, 'settings' | 'publishes' | 'delegate' | 'onEntry'> {
  id: string;
  task: Entry<'launched'>['task'];
  /** The whole plan, or what a journal has kept of it. */
  plan: Plan | Entry<'launched'>['plan'];
  labels: Labels;
  /** For a contest, the ids of its rivals' runs. For a rival, the id of its contest. */
  rivals?: string[];
  rivalOf?: string;
  onLaunched?(location: RunLocation, state: RunState): void;
  /** The commit to start from, if it is not the group's base. Nothing on it is trusted. */
  base?: string;
}

/** A run's pinned base, and what is worth knowing about its launch. */
interface Pinned {
  files: Snapshot;
  uncommitted: boolean;
  style: CommitStyle;
  warnings: Warning[];
}

interface Start
  extends Omit<MemberLaunch, 'id' | 'labels' | 'base'>,
    Pick<AllowedLaunch, 'repository' | 'checkoutStatus' | 'author' | 'branch'> {
  location: RunLocation;
  member?: { group: Group; labels: Labels };
  pin(ref: string): Promise<Pinned>;
}

export const newRunId = (): string => `orch-${randomBytes(12).toString('hex')}`;

/** Makes this what commands take when they are given no id. */
export function noteNewest({ home, id }: RunLocation, repository: Repository): void {
  const [newest, ...outdated] = newestRunPaths(home, repository);
  privateDirectory(dirname(newest));
  writeFileSync(newest, id, { mode: 0o600 });
  for (const path of outdated) rmSync(path, { force: true });
}

/** Stores the receipt of a run that the user launched, and makes it the newest. */
export function announcing({ plan, publishes = true }: Launch, repository: Repository): MemberLaunch['onLaunched'] {
  return (location, state) => {
    storeReceipt(location.home, launchReceipt(location, state, plan));
    // The arms of a benchmark are not what `diff` and `apply` should take by default.
    if (publishes) noteNewest(location, repository);
  };
}

function summaryOf(plan: MemberLaunch['plan']): Entry<'launched'>['plan'] {
  if (!('resolved' in plan)) return plan;
  const { profile, work_class } = plan.resolved;
  return { requested_profile: plan.requested.name, resolved_profile: profile, work_class };
}

/** Checks all that can be checked, takes the leases that the task asks for, and starts the journal. No agent starts. */
export async function launchRun(launch: Launch): Promise<Session> {
  const allowed = await checkLaunch(launch);
  const { repository, home, settings, checkoutStatus, author, commit } = allowed;
  const { task, taskFile, directory = '.' } = launch;
  const location = { home, id: newRunId() };
  return startRun({
    ...launch,
    ...allowed,
    location,
    async pin(ref) {
      if (launch.whileWaiting) setImmediate(launch.whileWaiting);
      const scratch = runCache(repository, location.id);
      const request = { checkoutStatus, revision: settings.base, taskFile, author, ref, scratch };
      const [{ base, files }, style] = await Promise.all([
        pinAndListBase(repository, commit, request),
        readCommitStyle(repository, commit),
      ]);
      const inputs = { repository, base: files, checkoutStatus, settings, task, directory };
      const warnings = [
        ...launchWarnings(launch, allowed, base),
        ...(await storeInputs(runDirectory(location), inputs)),
      ];
      return { files, uncommitted: base.uncommitted, style, warnings };
    },
    onLaunched: announcing(launch, repository),
  });
}

/** As `launchRun`. The group's own launch has checked and read all that its members share. */
export function launchMember(group: Group, launch: MemberLaunch): Promise<Session> {
  const { repository, checkoutStatus, launchBase, record } = group;
  const { author } = record;
  const { id, labels, base: parent = launchBase.commit } = launch;
  addMember(group.location, id);
  return startRun({
    ...launch,
    repository,
    checkoutStatus,
    author,
    branch: record.branch,
    location: { home: group.location.home, id },
    member: { group, labels },
    async pin(ref) {
      const base = await writeCommits(repository, { parent, drafts: [], author, ref });
      const files = base.commit === launchBase.commit ? launchBase : await Snapshot.read(repository, base);
      return { files, uncommitted: record.base.uncommitted, style: record.commit_style, warnings: record.warnings };
    },
  });
}

async function startRun(start: Start): Promise<Session> {
  // Nothing has been written before this.
  const presence = await openPresence(start.repository, start.location.home.directory);
  return openSession(start, presence).catch((error: unknown) => {
    presence.close();
    throw error;
  });
}

async function openSession(start: Start, presence: Presence): Promise<Session> {
  const { location, repository, task, plan, settings, checkoutStatus, author, member, publishes = true } = start;
  const group = member?.group;
  const ref = `${refPrefix(location.id)}base`;
  const supervisor = identify(start.delegate?.(presence.descriptors) ?? process.pid);
  presence.announce(location.id, supervisor);
  const leases = new Leases(repository.commonDir, location.id, supervisor, group?.location.id);
  const conflict = await leases.claim(settings.solo ? [] : (task.assignments ?? []).flatMap(({ write }) => write));
  if (conflict) throw conflict.run === location.id ? new StillRunning(location) : leaseHeld(conflict);

  const opening = openScratchAndSandbox(repository, location.id, settings);
  const pinning = start.pin(ref);
  try {
    const [scratchAndSandbox, { files, uncommitted, style, warnings }] = await Promise.all([opening, pinning]);
    privateDirectory(runDirectory(location));
    const writer = new JournalWriter(journalPath(location));
    const launched = writer.append({
      type: 'launched',
      schema: JOURNAL_SCHEMA,
      run_id: location.id,
      session_id: start.onLaunched ? sessionIdFor(location.id) : location.id,
      worktree: repository.root,
      group: group && { kind: group.record.kind, id: group.location.id, ...member.labels, rival_of: start.rivalOf },
      rivals: start.rivals,
      plan: summaryOf(plan),
      task: { id: task.id, text: task.text, assignments: task.assignments },
      base: { commit: files.commit, tree: files.tree, uncommitted },
      branch: start.branch,
      author,
      commit_style: style,
      publishes,
      supervisor,
      workspaces: keptWorkspaces(repository, location.id),
      settings,
    }) as Entry<'launched'>;
    const journal = new Journal(writer, new RunState(launched), start.onEntry);
    start.onEntry?.(launched);
    start.onLaunched?.(location, journal.state);
    for (const { code, message } of warnings) journal.warn(code, message);
    return {
      location,
      repository,
      journal,
      leases,
      presence,
      checkoutStatus,
      base: files,
      group,
      ...scratchAndSandbox,
    };
  } catch (error) {
    await Promise.allSettled([opening.then(({ sandbox }) => sandbox.close()), pinning]);
    rmSync(runDirectory(location), { recursive: true, force: true });
    await Promise.all([
      tryGit(repository, ['update-ref', '-d', ref]),
      removeTrees([runCache(repository, location.id)]),
    ]);
    leases.release();
    throw error;
  }
}
