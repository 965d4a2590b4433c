import { cancelGroup, handOver } from '../batch/group.ts';
import { WaveReader } from '../batch/wave/read.ts';
import type { WaveStatus } from '../batch/wave/schema.ts';
import { plannedStatus } from '../batch/wave/status.ts';
import {
  adoptWave,
  landVerified,
  launchWave,
  mayChangeVerdicts,
  recordCancellation,
  resumeWave,
  superviseWave,
  type WaveSession,
} from '../batch/wave/supervise.ts';
import type { RunLocation } from '../journal/layout.ts';
import type { Settings } from '../plan/settings.ts';
import type { Handover } from '../process/presence.ts';
import { FakError, usageError } from '../support/errors.ts';
import { findRepository } from '../workspace/git/repository.ts';
import { correctSettings } from './correct-settings.ts';
import { withDetachedSupervisor } from './detached-supervisor.ts';
import type { FoundWave } from './find-run.ts';
import type { LandInput } from './land.ts';
import type { ResumeInput } from './resume.ts';
import { itemNeeded } from './wave-item.ts';
import type { WaveRequest } from './wave-request.ts';
import { readWaveStatus, type WaveObserver } from './wave-status.ts';

async function superviseHere(session: WaveSession, observer: WaveObserver, isNew = false): Promise<WaveStatus> {
  const { group, record } = session;
  const reader = new WaveReader(group.location);
  if (isNew) observer.onPlan?.(await reader.status());
  const progress = await observer.openProgress(() => reader.status());
  record.onEntry = (entry) => progress.event(entry);
  try {
    await superviseWave(session, observer.signal);
  } finally {
    progress.close();
  }
  return readWaveStatus({ wave: group.location, repository: group.repository });
}

/** Launches a wave, and takes it to its end or to a stop in this process. With no item to work on, nothing is launched. */
export async function runWave({ launch, plan }: WaveRequest, observer: WaveObserver): Promise<WaveStatus> {
  if (plan.items.length === 0) return plannedStatus(plan, launch.settings);
  return superviseHere(await launchWave(launch, plan), observer, true);
}

/** Starts a wave in a process of its own. */
export async function launchDetachedWave({ launch, plan }: WaveRequest): Promise<WaveStatus> {
  if (plan.items.length === 0) return plannedStatus(plan, launch.settings);
  return withDetachedSupervisor(async (delegate, leaveTo) => {
    const { group, record } = await launchWave({ ...launch, delegate }, plan);
    record.close();
    const status = await readWaveStatus({ wave: group.location });
    leaveTo(group.location, handOver(group));
    return status;
  });
}

/** What that process does. */
export async function superviseAdoptedWave(wave: RunLocation, handover: Handover, signal: AbortSignal): Promise<void> {
  await superviseWave(await adoptWave(wave, handover), signal);
}

/** Continues a wave in this process. No item that is verified is worked on again. */
export async function resumeWaveHere(
  found: FoundWave,
  input: Omit<ResumeInput, 'letIn'>,
  observer: WaveObserver,
): Promise<WaveStatus> {
  if ((input.message ?? input.assignment) !== undefined) throw itemNeeded(found.wave);
  const corrections = input.corrections ?? {};
  const session = await resumeWave(found.wave, {
    correct: (settings) => correctSettings(settings, corrections),
    judgesAgain: mayChangeVerdicts(corrections),
  });
  return superviseHere(session, observer);
}

/** `assumeDead` is the user's word that a supervisor which cannot be seen from here is dead. */
export async function cancelWave(found: FoundWave, { assumeDead = false } = {}): Promise<WaveStatus> {
  await cancelGroup(found.wave, found.repository ?? (await findRepository()), { assumeDead });
  await recordCancellation(found.wave);
  return readWaveStatus(found);
}

/** Lands each verified item that has not landed, and says whether all of them have now. */
export async function landWave(
  found: FoundWave,
  { corrections = {}, force, ...flags }: LandInput,
  observer: WaveObserver,
): Promise<{ status: WaveStatus; hasLanded: boolean }> {
  if (force) throw usageError('--force takes one item at a time. Name it with --item.');
  const reader = new WaveReader(found.wave);
  const { items, outcome } = await reader.status(found.repository);
  if (!items.some(({ verdict }) => verdict === 'verified'))
    throw new FakError(`There is nothing to land. ${outcome.reason}`);
  const progress = await observer.openProgress(() => reader.status());
  const correct = (settings: Settings): Settings => correctSettings(settings, corrections);
  const landings = await landVerified(found.wave, { ...flags, correct, signal: observer.signal }).finally(() =>
    progress.close(),
  );
  const [first] = landings;
  // Such as a branch that does not exist, which is no news about any item.
  if (first?.error && landings.every(({ state }) => state !== 'landed')) throw first.error;
  return { status: await readWaveStatus(found), hasLanded: landings.every(({ state }) => state === 'landed') };
}
