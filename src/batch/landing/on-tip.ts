import { requireSetup } from '../../jobs/setup.ts';
import type { Entry } from '../../journal/events.ts';
import type { Landing } from '../../journal/landing-records.ts';
import type { RunLocation } from '../../journal/layout.ts';
import type { RunState } from '../../journal/state.ts';
import type { Settings } from '../../plan/settings.ts';
import { afterOtherLandings } from '../../run/append.ts';
import type { Group } from '../../run/group.ts';
import { resumeRun } from '../../run/resume.ts';
import type { Run } from '../../run/run.ts';
import { superviseRun } from '../../run/supervisor.ts';
import { runningStatus } from '../../status/projection.ts';
import type { Status } from '../../status/schema.ts';
import { listed } from '../../support/text.ts';
import type { CheckReport } from '../../verify/records.ts';
import type { CommitIds } from '../../workspace/git/commits.ts';
import { changesBetween } from '../../workspace/git/diff.ts';
import type { Range, Replay } from '../../workspace/result/replay.ts';
import type { FinishedRun } from './finished-run.ts';
import type { LandingFlags } from './flags.ts';
import { mend, oneMoreRepair } from './mend.ts';
import { needsPrivateWork } from './private-work.ts';
import { effectOn, type Fault, recheck } from './recheck.ts';
import { refusal, stopped } from './refusals.ts';

export interface LanderOptions extends LandingFlags {
  signal: AbortSignal;
  /** The runs' group, if this process supervises it. */
  group?: Group;
  /** Changes a run's settings, as for a resume. */
  correct?: (settings: Settings) => Settings;
  /** Called each time that checks or a worker start. `status` reads that run's status as it is at the time of the call. */
  onOpen?: (status: () => Status) => Promise<void> | void;
  onEntry?: (location: RunLocation, entry: Entry) => void;
}

/** The results of some runs, replayed on a tip. */
export interface Candidate extends Omit<Replay, 'steps'> {
  runs: readonly [FinishedRun, ...FinishedRun[]];
  tip: CommitIds;
  /** What was replayed of the first run. */
  range: Range;
  /** The user's private files that the tip lacks, and that would explain a failing check. */
  lacked?: string[];
}

export type TipVerdict =
  | { kind: 'holds'; checks?: CheckReport[]; notices?: string[] }
  /** The work was mended, or another `land` got further. The journal says what is to land now. */
  | { kind: 'outdated'; checks?: CheckReport[] }
  | { kind: 'refused'; landing: Landing };

function conflictIn({ runs: [{ onto }], conflicts, explanation }: Candidate): Fault {
  return { kind: 'failure', detail: `It conflicts with ${onto} in ${listed(conflicts)}.`, tail: explanation };
}

async function findFaults(run: Run, candidate: Candidate): Promise<{ faults: Fault[]; checks?: CheckReport[] }> {
  const { journal, history, verifier, repository } = run;
  const { runs, tip, tree, conflicts } = candidate;
  if (conflicts.length > 0) return { faults: [conflictIn(candidate)] };
  journal.enter('checking', `on ${runs[0].onto}`);
  const effect = await effectOn(history, await changesBetween(repository, tip.commit, tree));
  // The tree that is checked has to be the one that lands, so no lock file is updated.
  const found = await recheck({ ...verifier, lockRefs: undefined }, runs, { id: 'the work', effect });
  run.stopper.signal.throwIfAborted();
  return found;
}

async function checkAndMend(run: Run, candidate: Candidate, flags: LandingFlags): Promise<TipVerdict> {
  const { state, history, verifier, repository } = run;
  const { runs, tip, tree, conflicts, range, lacked = [] } = candidate;
  const [first] = runs;
  const refuse = (fault: Fault, checks?: CheckReport[]): TipVerdict => ({
    kind: 'refused',
    landing: refusal(first, { fault, checks }, flags),
  });
  // Another `land` may have had the run just before this one.
  const progressOf = ({ landings }: RunState): number => landings.mended.length + landings.prepared.length;
  if (progressOf(state) > progressOf(first.state)) return { kind: 'outdated' };
  await requireSetup(run.executor, history.base, verifier.settings);
  const { faults, checks } = await findFaults(run, candidate);
  const failure = faults.find(({ kind }) => kind === 'failure');
  const doubt = faults.find(({ kind }) => kind === 'doubt');
  if (doubt && !failure) return refuse(doubt, checks);
  if (failure && conflicts.length === 0 && runs.length === 1 && lacked.length > 0) {
    const landing = needsPrivateWork(`The work does not hold on ${first.onto} without`, lacked, flags.pr);
    return { kind: 'refused', landing: { ...landing, checks } };
  }
  const fault = failure ?? faults[0];
  // All that is left without a failure are the lead's checks, which never decide.
  const holds: TipVerdict = { kind: 'holds', checks, notices: faults.map(({ detail }) => detail) };
  if (!fault || (!failure && state.settings.max_repairs === 0)) return holds;
  if (runs.length > 1 || state.settings.max_repairs === 0)
    return refuse({ remedy: oneMoreRepair(state.settings), ...fault }, checks);

  const changes = await changesBetween(repository, tip.commit, tree);
  const mending = await mend(run, first, { from: range.from, to: range.to, changes, conflicts, fault });
  if (!mending.fault) return { kind: 'outdated', checks: mending.checks };
  return failure ? refuse(mending.fault, mending.checks ?? checks) : holds;
}

/** A refusal that needs no check and no worker. Only a run that lands alone can be mended. */
export function refusedAtOnce(candidate: Candidate, isAlone: boolean, options: LanderOptions): Landing | undefined {
  const [run] = candidate.runs;
  const settings = options.correct?.(run.state.settings) ?? run.state.settings;
  if (candidate.conflicts.length === 0 || (isAlone && settings.max_repairs > 0)) return undefined;
  return refusal(run, { fault: { ...conflictIn(candidate), remedy: oneMoreRepair(settings) } }, options);
}

/**
 * Checks a candidate, and has a single run's work mended if it does not hold. The first run is supervised meanwhile,
 * with the tip as its base, so its sandbox, its cap and `fak cancel` apply. Its verdict stays as it is.
 */
export async function judgeOnTip(candidate: Candidate, options: LanderOptions): Promise<TipVerdict> {
  const { signal, group, correct, onOpen, onEntry, pr, force } = options;
  const [{ location, onto }] = candidate.runs;
  const resumption = { group, correct, landing: { onto, pr, force, tip: candidate.tip } };
  const early: Entry[] = [];
  let tell = (entry: Entry): void => void early.push(entry);
  const session = await afterOtherLandings(location, signal, () =>
    resumeRun(location, { ...resumption, onEntry: (entry) => tell(entry) }),
  );
  const { state } = session.journal;
  await onOpen?.(() => runningStatus(location, state));
  tell = (entry) => onEntry?.(location, entry);
  for (const entry of early) tell(entry);

  let verdict: TipVerdict | undefined;
  await superviseRun(session, signal, async (run) => {
    verdict = await checkAndMend(run, candidate, options);
    return { type: 'tip_judged' };
  });
  const stop = state.landings.stop as Entry<'stopped'>;
  return verdict ?? { kind: 'refused', landing: stopped(location, state, stop, options) };
}
