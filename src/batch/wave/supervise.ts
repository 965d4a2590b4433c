import { existsSync } from 'node:fs';
import { groupCleanedPath } from '../../journal/group.ts';
import type { RunLocation } from '../../journal/layout.ts';
import type { Layer } from '../../plan/layers.ts';
import type { Settings } from '../../plan/settings.ts';
import type { Handover } from '../../process/presence.ts';
import { Group } from '../../run/group.ts';
import type { Launch } from '../../run/launch.ts';
import { FakError } from '../../support/errors.ts';
import { cancellation } from '../../support/stop.ts';
import { findRepository } from '../../workspace/git/repository.ts';
import { adoptGroup, markNewest, resumeGroup, startGroup } from '../group.ts';
import type { LandingResult } from '../landing/lander.ts';
import type { LanderOptions } from '../landing/on-tip.ts';
import { assertCanDeliver, landingRequest, openLander } from './delivery.ts';
import type { ItemRun } from './item-run.ts';
import { shareOf } from './item-task.ts';
import { WaveReader } from './read.ts';
import { readWave, type WavePlan, WaveRecord } from './record.ts';
import { Scheduler, stoppingOf } from './scheduler.ts';
import { isDelivered } from './standing.ts';

/** The right to supervise a wave, from a launch or a resume until it ends or stops. */
export interface WaveSession {
  group: Group;
  record: WaveRecord;
  /** The runs that its items have had so far. */
  runs: Map<string, ItemRun>;
}

/** A change of these only lets a wave go further. Any other may change the verdict of an item that failed. */
const LIMITS: (keyof Settings)[] = ['max_tokens', 'max_workers', 'max_wall_ms', 'wait_for_quota', 'check_concurrency'];

export const mayChangeVerdicts = (corrections: Layer): boolean =>
  Object.entries(corrections).some(([key, value]) => value !== undefined && !LIMITS.includes(key as keyof Settings));

async function closingOnFailure(group: Group, open: () => Promise<WaveSession>): Promise<WaveSession> {
  try {
    return await open();
  } catch (error) {
    group.close();
    throw error;
  }
}

/** Checks the launch, pins the base and writes the plan. No agent starts. */
export async function launchWave(launch: Launch, plan: WavePlan): Promise<WaveSession> {
  await assertCanDeliver(await findRepository(launch.directory), plan);
  const group = await startGroup({ kind: 'wave', launch, delegate: launch.delegate });
  return closingOnFailure(group, async () => {
    markNewest(group);
    return { group, record: WaveRecord.create(group.location, plan), runs: new Map() };
  });
}

/** The items that had ended or were blocked, and may fare better now. */
function worthAnotherGo({ group, record: { state }, runs }: WaveSession, judgesAgain: boolean): string[] {
  const mayGoOn = ({ stopped, share, verdict, isCleaned }: ItemRun): boolean => {
    if (isCleaned) return false;
    if (stopped === 'token_cap') return shareOf(state.plan, group.settings.max_tokens) > share;
    return stopped !== null || (judgesAgain && verdict !== 'verified');
  };
  const ended = [...runs].filter(([item, run]) => (run.isFinished || state.ended.has(item)) && mayGoOn(run));
  return [...ended.map(([item]) => item), ...state.blocked.keys()];
}

export interface WaveResumption {
  correct?: (settings: Settings) => Settings;
  /** Items that are not verified are judged again, and repaired if they may be. */
  judgesAgain?: boolean;
}

/** Takes over a wave that has no supervisor. */
export async function resumeWave(
  location: RunLocation,
  { correct, judgesAgain = false }: WaveResumption,
): Promise<WaveSession> {
  const group = await resumeGroup(location, correct);
  return closingOnFailure(group, async () => {
    if (existsSync(groupCleanedPath(location))) {
      throw new FakError(`The work of ${location.id} was removed by \`clean\`. Start a new wave.`);
    }
    const record = WaveRecord.open(location);
    record.record({ type: 'resumed' });
    const session = { group, record, runs: await new WaveReader(location).runs(record.state, group.repository) };
    const items = worthAnotherGo(session, judgesAgain);
    if (items.length > 0) record.record({ type: 'items_reopened', items });
    return session;
  });
}

/** Takes up a wave that another process launched for this one. */
export async function adoptWave(location: RunLocation, handover: Handover): Promise<WaveSession> {
  const group = await adoptGroup(location, handover);
  return closingOnFailure(group, async () => ({ group, record: WaveRecord.open(location), runs: new Map() }));
}

/** Takes a wave to its end or to a stop. Either way it returns with every process ended and all work pinned. */
export async function superviseWave({ group, record, runs }: WaveSession, cancel: AbortSignal): Promise<void> {
  try {
    group.cancelOn(cancel);
    const stop = await new Scheduler(group, record, runs).run().catch(stoppingOf);
    record.record({ type: 'ended', stop });
  } finally {
    record.close();
    group.close();
  }
}

/** Gives a wave whose supervisor died the ending that a cancel would have given it. */
export async function recordCancellation(location: RunLocation): Promise<void> {
  const { state, integrity } = readWave(location);
  if (state.ending || integrity === 'altered') return;
  const group = await Group.resume(location);
  try {
    const record = WaveRecord.open(location);
    // Without this line, the time since the kill would count as work.
    record.record({ type: 'resumed' });
    record.record({ type: 'ended', stop: stoppingOf(cancellation()) });
    record.close();
  } finally {
    group.close();
  }
}

/** Lands the verified items of a wave that is not going, in their order. No item is started. */
export async function landVerified(
  location: RunLocation,
  { correct, signal, ...flags }: Pick<LanderOptions, 'onto' | 'pr' | 'correct' | 'signal'>,
): Promise<LandingResult[]> {
  const group = await Group.resume(location, correct);
  try {
    group.cancelOn(signal);
    const { state } = readWave(location);
    const runs = await new WaveReader(location).runs(state, group.repository);
    const lander = openLander(group, state, { ...flags, onto: flags.onto ?? state.plan.onto });
    const landings = state.plan.items.flatMap((item) => {
      const run = runs.get(item.id);
      const isDue = run?.verdict === 'verified' && !run.isCleaned && !isDelivered(flags.pr ? 'pr' : 'land', run);
      return isDue ? lander.land(landingRequest(item, run, runs)) : [];
    });
    return await Promise.all(landings).finally(() => lander.close());
  } finally {
    group.close();
  }
}
