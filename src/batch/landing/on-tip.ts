import { requireSetup } from '../../jobs/setup.ts';
import type { Entry } from '../../journal/events.ts';
import type { RunLocation } from '../../journal/layout.ts';
import type { Settings } from '../../plan/settings.ts';
import { afterOtherLandings } from '../../run/append.ts';
import type { Group } from '../../run/group.ts';
import { resumeRun } from '../../run/resume.ts';
import type { Run } from '../../run/run.ts';
import { superviseRun } from '../../run/supervisor.ts';
import { runningStatus } from '../../status/projection.ts';
import type { Status } from '../../status/schema.ts';
import { Stop } from '../../support/stop.ts';
import { listed } from '../../support/text.ts';
import type { CommitIds } from '../../workspace/git/commits.ts';
import { changesBetween, type Range, type Replay } from '../../workspace/result/replay.ts';
import type { FinishedRun } from './finished-run.ts';
import { effectOn } from './judge-mending.ts';
import { type Mending, mend } from './mend.ts';
import { type Fault, recheck } from './recheck.ts';

export interface TipOptions {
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
}

/** Without a fault, the candidate may land, or with `isMended` the work that the journal now has in its place. */
export interface TipVerdict extends Mending {
  isMended?: boolean;
  notices?: string[];
}

export function conflictIn({ runs: [{ onto }], conflicts, explanation }: Candidate): Fault {
  return { kind: 'failure', detail: `It conflicts with ${onto} in ${listed(conflicts)}.`, tail: explanation };
}

async function judge(run: Run, candidate: Candidate): Promise<TipVerdict> {
  const { state, journal, history, verifier, repository } = run;
  const { runs, tip, tree, conflicts, range } = candidate;
  const [first] = runs;
  const { mended } = state.landings;
  // Another `land` may have had the run just before.
  if (
    mended.some((each) => each.result === first.result.commit && each.tip === tip.commit) &&
    range.from !== tip.commit
  )
    return { isMended: true };
  await requireSetup(run.executor, history.base, verifier.settings);
  const changes = await changesBetween(repository, tip.commit, tree);
  let faults = [conflictIn(candidate)];
  let checks: TipVerdict['checks'];
  if (conflicts.length === 0) {
    journal.enter('checking', `on ${first.onto}`);
    // The tree that is checked has to be the one that lands, lock files and all.
    const asItIs = { ...verifier, lockRefs: undefined };
    ({ faults, checks } = await recheck(asItIs, runs, { id: 'the work', effect: await effectOn(history, changes) }));
    run.stopper.signal.throwIfAborted();
  }

  const deciding = faults.find(({ kind }) => kind === 'failure') ?? faults.find(({ kind }) => kind === 'doubt');
  const fault = deciding ?? faults[0];
  const unmended = deciding ? { fault, checks } : { checks, notices: faults.map(({ detail }) => detail) };
  if (!fault || fault.kind === 'doubt' || state.settings.max_repairs === 0) return unmended;
  if (runs.length > 1) return { fault, checks };
  const mending = await mend(run, first, { from: range.from, to: range.to, changes, conflicts, fault });
  if (!mending.fault) return { ...mending, isMended: true };
  return deciding ? { ...mending, checks: mending.checks ?? checks } : unmended;
}

/**
 * Checks a candidate, and has a single run's work mended if it does not hold. The first run is supervised meanwhile,
 * with the tip as its base, so its sandbox, its cap and `fak cancel` apply. Its verdict stays as it is.
 */
export async function judgeOnTip(candidate: Candidate, options: TipOptions): Promise<TipVerdict> {
  const { signal, group, correct, onOpen, onEntry } = options;
  const [{ location, onto }] = candidate.runs;
  const resumption = { group, correct, landing: { onto, tip: candidate.tip } };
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
    verdict = await judge(run, candidate);
    return { type: 'tip_judged' };
  });
  const { stop } = state.landings;
  if (stop || !verdict) throw new Stop(stop?.cause ?? 'crashed', stop?.detail ?? '', stop?.tail, stop?.withheld);
  return verdict;
}
