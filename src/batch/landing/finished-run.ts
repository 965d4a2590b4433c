import type { Entry } from '../../journal/events.ts';
import { readGroup } from '../../journal/group.ts';
import { type RunLocation, stepFor } from '../../journal/layout.ts';
import { loadRun } from '../../journal/load.ts';
import type { RunState } from '../../journal/state.ts';
import { StillRunning } from '../../run/still-running.ts';
import { outcomeOf } from '../../status/outcome.ts';
import { readRun } from '../../status/read.ts';
import { FakError, usageError } from '../../support/errors.ts';
import { isSound } from '../../verify/verdict.ts';
import { gitAnswer, type Repository } from '../../workspace/git/git.ts';
import { contains, HEADS, isLost, type Result, refTips } from '../../workspace/result/publish.ts';
import type { Range } from '../../workspace/result/replay.ts';

/** A run whose result may land. */
export interface FinishedRun {
  location: RunLocation;
  state: RunState;
  finished: Entry<'finished'>;
  result: Result;
  onto: string;
  /** The commit at which the user launched, with their uncommitted work. In a wave, the run's base may be another. */
  launchCommit: string;
  notices: string[];
}

async function noBranch(repository: Repository, location: RunLocation): Promise<FakError> {
  const error = usageError('This run did not record a branch that it started on. Name one with --onto.');
  const onto = await gitAnswer(repository, 'branch', '--show-current');
  return onto ? error.suggesting(stepFor(location, 'land', { onto })) : error;
}

/** Reads a run afresh, or says why it cannot land. */
export async function readFinishedRun(
  repository: Repository,
  location: RunLocation,
  { onto: chosen, force }: { onto?: string; force?: boolean },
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
  if (!isSound(verdict) && !force) {
    const error = new FakError(`This run is ${verdict}. ${reason} --force lands it anyway.`);
    throw error.suggesting(stepFor(location, 'land', { force: true }));
  }
  const onto = chosen?.replace(/^refs\/heads\//, '') ?? launch.branch;
  if (onto === undefined) throw await noBranch(repository, location);
  const { base } = launch.group ? readGroup({ ...location, id: launch.group.id }) : launch;
  const hasOtherCommits = (tips.get(result.ref) ?? result.commit) !== result.commit && result.ref !== HEADS + onto;
  const notices = hasOtherCommits ? [`Only the run's own commits landed, and not the others on ${result.ref}.`] : [];
  return { location, state, finished, result, onto, launchCommit: base.commit, notices };
}

/** What a branch lacks of a run's result. */
export type Missing =
  | { landedAs: string; before: string }
  | (Range & {
      /** The checks have held on the files of `to`, and those hold none of the user's uncommitted work. */
      isChecked: boolean;
    });

/** `start` is the commit after which the work begins. An earlier result of the run may have landed, or been mended. */
export async function missingFrom(
  repository: Repository,
  { state: { landings, launch }, result }: FinishedRun,
  { tip, start }: { tip: string; start: string },
): Promise<Missing> {
  let from = start;
  for (const earlier of landings.prepared.toReversed()) {
    if (!(await contains(repository, tip, earlier.commit))) continue;
    if (earlier.result === result.commit) return { landedAs: earlier.commit, before: earlier.tip };
    from = earlier.result;
    break;
  }
  if (await contains(repository, tip, result.commit)) return { landedAs: result.commit, before: result.base };
  for (const mended of landings.mended.filter((each) => each.result === result.commit).toReversed()) {
    if (await contains(repository, tip, mended.tip)) return { from: mended.tip, to: mended.commit, isChecked: true };
  }
  return { from, to: result.commit, isChecked: !launch.base.uncommitted };
}
