// Several ordinary runs in one process, under one budget. `run/group.ts` holds what they share while they run.
import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  GROUP_SCHEMA,
  type GroupRecord,
  groupDirectory,
  memberIds,
  probeGroup,
  readGroup,
  writeGroup,
} from '../journal/group.ts';
import { type RunLocation, refPrefix } from '../journal/layout.ts';
import { openPresence } from '../lease/presence.ts';
import { Leases } from '../lease/table.ts';
import type { Settings } from '../plan/settings.ts';
import { identify } from '../process/identity.ts';
import { type Handover, Presence } from '../process/presence.ts';
import { assertQueueUsable } from '../queue/open-executor.ts';
import { cancelRun, forgetUnseen, noAnswer, stopSupervisor } from '../run/cancel.ts';
import { Group, repositoryOfGroup } from '../run/group.ts';
import { storeInputs } from '../run/inputs.ts';
import { noteNewest } from '../run/launch.ts';
import { checkLaunch, type Launch, launchWarnings } from '../run/launch-checks.ts';
import { assertNotNested, supervisorUnseen } from '../run/session.ts';
import { assertAgentsUsable } from '../run/usable-agents.ts';
import { isLaunched } from '../status/read.ts';
import { FakError } from '../support/errors.ts';
import { privateDirectory } from '../support/files.ts';
import { pinBase } from '../workspace/base.ts';
import { type Repository, tryGit } from '../workspace/git/git.ts';
import { Snapshot } from '../workspace/git/snapshot.ts';
import { readCommitStyle } from '../workspace/result/commit-style.ts';

export interface GroupLaunch {
  kind: GroupRecord['kind'];
  id?: string;
  /** Its settings give the cap and the clock of the whole group. */
  launch: Launch;
  /** As `Launch.delegate`. The caller then passes on `handOver(group)`. */
  delegate?: Launch['delegate'];
}

/** Checks the launch, and pins the base and the agents' inputs once for all members. No member starts. */
export async function startGroup({ kind, id, launch, delegate }: GroupLaunch): Promise<Group> {
  const allowed = await checkLaunch(launch);
  const { repository, home, settings, checkoutStatus, author, commit } = allowed;
  const { task, taskFile, directory = '.' } = launch;
  const location = { home, id: id ?? `${kind}-${randomBytes(12).toString('hex')}` };
  const ref = `${refPrefix(location.id)}base`;
  const presence = await openPresence(repository, home.directory);
  const supervisor = identify(delegate?.(presence.descriptors) ?? process.pid);
  const leases = Leases.ofGroup(repository.commonDir, location.id, supervisor);
  try {
    presence.announce(location.id, supervisor);
    await leases.claim([]);
    const scratch = privateDirectory(groupDirectory(location));
    const request = { checkoutStatus, revision: settings.base, taskFile, author, ref, scratch };
    const base = await pinBase(repository, commit, request);
    const launchBase = await Snapshot.read(repository, base);
    const inputs = { repository, base: launchBase, checkoutStatus, settings, task, directory };
    const record: GroupRecord = {
      schema: GROUP_SCHEMA,
      kind,
      launched_at: Date.now(),
      worktree: repository.root,
      base: { commit: base.commit, tree: base.tree, uncommitted: base.uncommitted },
      branch: allowed.branch,
      author,
      commit_style: await readCommitStyle(repository, commit),
      settings,
      warnings: [...launchWarnings(launch, allowed, base), ...(await storeInputs(groupDirectory(location), inputs))],
      supervisor,
    };
    writeGroup(location, record);
    return new Group({ location, repository, record, presence, leases, checkoutStatus, launchBase });
  } catch (error) {
    rmSync(groupDirectory(location), { recursive: true, force: true });
    await tryGit(repository, ['update-ref', '-d', ref]);
    leases.release();
    presence.close();
    throw error;
  }
}

/** Makes the group what commands take when they are given no id. */
export function markNewest({ location, repository }: Group): void {
  noteNewest(location, repository);
}

export async function resumeGroup(location: RunLocation, correct?: (settings: Settings) => Settings): Promise<Group> {
  assertNotNested();
  const { settings: stored, base } = readGroup(location);
  const settings = correct?.(stored) ?? stored;
  await assertAgentsUsable(settings, undefined);
  if (settings.queue) await assertQueueUsable(settings, await repositoryOfGroup(location), base.commit);
  return Group.resume(location, correct);
}

/** Leaves the group to the process that `delegate` started, which passes the result to `adoptGroup`. */
export function handOver({ stopper, presence }: Group): Handover {
  stopper.close();
  return presence.handOver();
}

/** Takes up a group that another process launched for this one. */
export async function adoptGroup(location: RunLocation, handover: Handover): Promise<Group> {
  const presence = Presence.adopt(handover);
  const repository = await repositoryOfGroup(location);
  const leases = Leases.ofGroup(repository.commonDir, location.id, identify(process.pid));
  if (leases.take([])) throw new FakError(`The run ${location.id} has another supervisor.`);
  return Group.open({ location, repository, record: readGroup(location), presence, leases });
}

/** Returns once every process of every member is dead, and their work is pinned. */
export async function cancelGroup(
  location: RunLocation,
  repository: Repository,
  { assumeDead = false } = {},
): Promise<void> {
  if (assumeDead) forgetUnseen(location, repository);
  for (let probe = probeGroup(location); probe; probe = probeGroup(location)) {
    const liveness = probe.liveness();
    if (liveness === 'dead') break;
    if (liveness === 'ending') await sleep(10);
    else if (liveness === 'unknown') throw supervisorUnseen(location);
    else if (!(await stopSupervisor(probe, () => !readGroup(location).supervisor))) throw noAnswer(location);
  }
  for (const id of memberIds(location)) {
    const member = { home: location.home, id };
    if (isLaunched(member)) await cancelRun(member, repository, { assumeDead });
  }
}
