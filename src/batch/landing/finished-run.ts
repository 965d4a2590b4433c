import type { Entry } from '../../journal/events.ts';
import { readGroup } from '../../journal/group.ts';
import type { RunLocation } from '../../journal/layout.ts';
import { loadRun } from '../../journal/load.ts';
import type { RunState } from '../../journal/state.ts';
import { StillRunning } from '../../run/still-running.ts';
import { outcomeOf } from '../../status/outcome.ts';
import { readRun } from '../../status/read.ts';
import { FakError, usageError } from '../../support/errors.ts';
import { listed } from '../../support/text.ts';
import { isSound } from '../../verify/verdict.ts';
import { gitAnswer, type Repository } from '../../workspace/git/git.ts';
import { contains, HEADS, isLost, type Result, refTips } from '../../workspace/result/publish.ts';
import type { Range } from '../../workspace/result/replay.ts';
import { type LandingFlags, landAgain } from './flags.ts';

/** A run whose result may land. */
export interface FinishedRun {
  location: RunLocation;
  state: RunState;
  finished: Entry<'finished'>;
  result: Result;
  /** The `fixed` and `proving` tests of the work that is to land. */
  proofTests: { command: string; tests: string[] }[];
  onto: string;
  /** The commit at which the user launched, with their uncommitted work. In a wave, the run's base may be another. */
  launchCommit: string;
  notices: string[];
}

async function noBranch(repository: Repository, location: RunLocation, flags: LandingFlags): Promise<FakError> {
  const error = usageError('This run did not record a branch that it started on. Name one with --onto.');
  const onto = await gitAnswer(repository, 'branch', '--show-current');
  return onto ? error.suggesting(landAgain(location, flags, { onto })) : error;
}

/** Reads a run afresh, or says why it cannot land. */
export async function readFinishedRun(
  repository: Repository,
  location: RunLocation,
  flags: LandingFlags,
): Promise<FinishedRun> {
  const { state } = loadRun(location);
  const running = !state.ending && !state.landings.session && readRun(location).running;
  if (running) throw new StillRunning(location);
  state.closeSession();
  const { ending: finished, launch } = state;
  const result = finished?.type === 'finished' ? finished.result : null;
  const tips = result ? await refTips(repository, result.ref) : new Map<string, string>();
  const resultLost = !!result && (await isLost(repository, result, tips));
  const { verdict, reason, next } = outcomeOf(state, { location, integrity: 'intact', running, resultLost });
  if (finished?.type !== 'finished' || !result)
    throw new FakError(`There is no result to land. ${reason}`).suggesting(next);
  if (!isSound(verdict) && !flags.force) {
    const error = new FakError(`This run is ${verdict}. ${reason} --force lands it anyway.`);
    throw error.suggesting(landAgain(location, flags, { force: true }));
  }
  const onto = flags.onto?.replace(/^refs\/heads\//, '') ?? launch.branch;
  if (onto === undefined) throw await noBranch(repository, location, flags);
  const { base } = launch.group ? readGroup({ ...location, id: launch.group.id }) : launch;
  const hasOtherCommits = (tips.get(result.ref) ?? result.commit) !== result.commit && result.ref !== HEADS + onto;
  const notices = hasOtherCommits ? [`Only the run's own commits landed, and not the others on ${result.ref}.`] : [];
  const proofTests = finished.proof_tests ?? [];
  return { location, state, finished, result, proofTests, onto, launchCommit: base.commit, notices };
}

/** One of a run's results on a branch. Its commits there are those of the range. */
interface HeldResult extends Range {
  finished: Entry<'finished'>;
  result: Result;
}

/** The newest of a run's results that a tip holds, through `land` or through the user's own merge. */
export async function heldBy(
  repository: Repository,
  tip: string,
  { state: { landings } }: FinishedRun,
): Promise<HeldResult | undefined> {
  for (const finished of landings.finishes.toReversed()) {
    const { result } = finished;
    if (!result) continue;
    const prepared = landings.prepared.filter((each) => each.result === result.commit);
    for (const { tip: from, commit: to } of [...prepared.toReversed(), { tip: result.base, commit: result.commit }])
      if (await contains(repository, tip, to)) return { finished, result, from, to };
  }
  return undefined;
}

/** An assignment may have been rejected after its work had landed. That is no reason to take the work off the branch. */
export function assertTakesNothingBack({ state, finished, onto }: FinishedRun, earlier: HeldResult): void {
  const changing = Object.keys(earlier.finished.proofs).filter((id) => state.assignments.get(id)?.spec.write.length);
  const leftOut = changing.filter((id) => !Object.hasOwn(finished.proofs, id));
  if (leftOut.length === 0) return;
  const error = new FakError(
    `Nothing has landed. The result now leaves out ${listed(leftOut)}, so it would take that work off ${onto} again. --force does that.`,
  );
  throw error.suggesting(finished.outcome.next);
}

/** The tests that proved an earlier result are the branch's own by now, and the user may have changed them. */
export function withoutProofOf(run: FinishedRun, earlier: HeldResult): FinishedRun {
  const landed = new Set(earlier.finished.proof_tests?.flatMap(({ tests }) => tests));
  const isNew = (name: string): boolean => !landed.has(name);
  return { ...run, proofTests: run.proofTests.map(({ command, tests }) => ({ command, tests: tests.filter(isNew) })) };
}

/** What a branch lacks of a run's result. */
interface Missing extends Range {
  /** The checks have held on the files of `to`, and those hold none of the user's uncommitted work. */
  isChecked: boolean;
}

/** `from` is the commit after which the work begins, unless it has been mended for this branch. */
export async function missingFrom(
  repository: Repository,
  { state: { landings, launch }, result }: FinishedRun,
  { tip, from }: { tip: string; from: string },
): Promise<Missing> {
  for (const mended of landings.mended.filter((each) => each.result === result.commit).toReversed()) {
    if (await contains(repository, tip, mended.tip)) return { from: mended.tip, to: mended.commit, isChecked: true };
  }
  return { from, to: result.commit, isChecked: !launch.base.uncommitted };
}
