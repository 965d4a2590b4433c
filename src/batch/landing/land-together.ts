import type { RunEvent } from '../../journal/events.ts';
import type { Landing } from '../../journal/landing-records.ts';
import { type RunLocation, refPrefix } from '../../journal/layout.ts';
import { afterOtherLandings, appendToRun } from '../../run/append.ts';
import { FakError } from '../../support/errors.ts';
import { listed } from '../../support/text.ts';
import { changesBetween } from '../../workspace/git/diff.ts';
import { git, type Repository } from '../../workspace/git/git.ts';
import { type Range, replay, type Step, treeOf } from '../../workspace/result/replay.ts';
import {
  assertTakesNothingBack,
  type FinishedRun,
  heldBy,
  missingFrom,
  readFinishedRun,
  withoutProofOf,
} from './finished-run.ts';
import { landAgain } from './flags.ts';
import { installNotice } from './install-notice.ts';
import { type Candidate, judgeOnTip, type LanderOptions, refusedAtOnce, type TipVerdict } from './on-tip.ts';
import { entangledFiles, filesToBlame, needsPrivateWork, privateWork, stillPrivateFiles } from './private-work.ts';
import type { UsersGit } from './resources.ts';
import type { Target } from './targets.ts';

/** How often the branch may move, or the work be mended, before one call gives up. */
const MOST_TRIES = 20;

export interface Batch {
  repository: Repository;
  options: LanderOptions;
  target: Target;
  usersGit: UsersGit;
  locations: readonly RunLocation[];
}

/** One run's part of what goes on the tip. */
interface Part {
  run: FinishedRun;
  steps: Step[];
  /** Its commits on the target, once they are made or found there. */
  commits?: Range;
}

interface ReplayPlan {
  parts: Part[];
  /** Undefined if the tip has all of the work. */
  candidate?: Candidate;
  /** The candidate's very files have been checked, as the branch has not moved. */
  isChecked: boolean;
}

export function recordInRun(
  { repository, options }: Pick<Batch, 'repository' | 'options'>,
  location: RunLocation,
  event: RunEvent,
): Promise<void> {
  return afterOtherLandings(location, options.signal, async () => {
    const entry = await appendToRun(repository, location, event);
    options.onEntry?.(location, entry);
  });
}

/** Replays each run's own commits in turn, up to the first conflict. */
async function planOn({ repository, options, usersGit, locations }: Batch, tip: string): Promise<ReplayPlan> {
  const tipTree = await treeOf(repository, tip);
  const plan: ReplayPlan = { parts: [], isChecked: false };
  for (const location of locations) {
    const whole = await readFinishedRun(repository, location, options);
    const held = await heldBy(repository, tip, whole);
    if (held?.result.commit === whole.result.commit) {
      plan.parts.push({ run: whole, steps: [], commits: held });
      continue;
    }
    if (held && !options.force) assertTakesNothingBack(whole, held);
    const run = held ? withoutProofOf(whole, held) : whole;
    // A pull request has to bring along the work that an item of a wave started from.
    const start = options.pr ? run.launchCommit : run.result.base;
    const missing = await missingFrom(repository, run, { tip, from: held?.result.commit ?? start });
    const earlier = plan.candidate;
    const { steps, ...replayed } = await replay(usersGit.merger, missing, earlier?.tree ?? tipTree);
    plan.parts.push({ run, steps });
    if (steps.length === 0 && replayed.conflicts.length === 0) continue;
    const runs: Candidate['runs'] = earlier ? [...earlier.runs, run] : [run];
    plan.candidate = { ...replayed, runs, tip: { commit: tip, tree: tipTree }, range: earlier?.range ?? missing };
    plan.isChecked = !earlier && missing.isChecked && missing.from === tip;
    if (replayed.conflicts.length > 0) break;
  }
  return plan;
}

async function assertKeepsGitSettings({ repository, options, usersGit }: Batch, candidate: Candidate): Promise<void> {
  if (usersGit.settingsFiles.length === 0 || options.force || options.pr) return;
  const changes = await changesBetween(repository, candidate.tip.tree, candidate.tree);
  const changed = usersGit.settingsFiles.filter((file) => changes.some(({ path }) => path === file));
  if (changed.length === 0) return;
  const error = new FakError(
    `Nothing has landed. The work changes ${listed(changed)}, from which git reads settings that can start programs. Read that change; --force then lands it.`,
  );
  throw error.suggesting(landAgain(candidate.runs[0].location, { ...options, force: true }));
}

async function judge(batch: Batch, candidate: Candidate): Promise<TipVerdict> {
  const { repository, options, target, usersGit, locations } = batch;
  const { tip } = candidate;
  const lacked: string[] = [];
  for (const run of candidate.runs) {
    const range = await privateWork(repository, run, { tip: tip.commit, isRemote: options.pr });
    if (!range) continue;
    const stillPrivate = await stillPrivateFiles(usersGit.merger, range, tip.tree);
    const entangled = await entangledFiles(repository, range, stillPrivate, run, candidate);
    if (entangled.length > 0)
      return { kind: 'refused', landing: needsPrivateWork('The work builds on', entangled, options.pr) };
    const hasMoved = (await treeOf(repository, range.from)) !== tip.tree;
    lacked.push(...filesToBlame(stillPrivate, hasMoved, run));
  }
  const landing = refusedAtOnce(candidate, locations.length === 1, options);
  if (landing) return { kind: 'refused', landing };
  await target.assertReachable({ from: candidate.tip.commit, to: candidate.tree });
  return judgeOnTip({ ...candidate, lacked }, options);
}

/** The journal names each commit before the target can hold it, so that no kill makes a run land twice. */
async function commitAndAdvance(batch: Batch, parts: readonly Part[], tip: string): Promise<boolean> {
  const { repository, options, target, usersGit } = batch;
  let newest = tip;
  for (const part of parts.filter(({ commits }) => !commits)) {
    const from = newest;
    newest = await usersGit.commits.commit(from, part.steps);
    part.commits = { from, to: newest };
    const { location, result, onto } = part.run;
    // A later result of the run is compared with this one, so git must keep it.
    await git(repository, ['update-ref', `${refPrefix(location.id)}landed/${result.commit}`, result.commit]);
    const about = { result: result.commit, onto, tip: from, commit: newest, pushed_to: target.pushedTo };
    await recordInRun(batch, location, { type: 'landing_prepared', ...about });
  }
  options.signal.throwIfAborted();
  return newest === tip || target.advance({ from: tip, to: newest });
}

async function landed(
  { repository, options, target }: Batch,
  { run, commits }: Part,
  { checks, notices = [] }: Pick<Landing, 'checks' | 'notices'>,
): Promise<Landing> {
  const mended = run.state.landings.mended.findLast(({ result }) => result === run.result.commit);
  const range = commits as Range;
  const install = options.pr ? [] : await installNotice(repository, range);
  const all = [...run.notices, ...(mended?.notices ?? []), ...notices, ...install];
  return { state: 'landed', ...(await target.describe(range)), onto: run.onto, tip: range.from, checks, notices: all };
}

/** Lands all these runs in one move, and returns how each ended. If they cannot all land, it returns why. */
export async function landTogether(batch: Batch): Promise<Landing[] | Landing> {
  const { target, options } = batch;
  let verdict: TipVerdict = { kind: 'holds' };
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    options.signal.throwIfAborted();
    const tip = await target.tip();
    const hasMoved = async (): Promise<boolean> => (await target.tip()) !== tip;
    try {
      const { parts, candidate, isChecked } = await planOn(batch, tip);
      if (candidate) await assertKeepsGitSettings(batch, candidate);
      const mendedChecks: Landing['checks'] = verdict.kind === 'outdated' ? verdict.checks : undefined;
      verdict = candidate && !isChecked ? await judge(batch, candidate) : { kind: 'holds', checks: mendedChecks };
      if (verdict.kind === 'refused' && (verdict.landing.stopped || !(await hasMoved())))
        return { ...verdict.landing, onto: candidate?.runs[0].onto, tip };
      if (verdict.kind === 'holds' && (await commitAndAdvance(batch, parts, tip))) {
        const { checks, notices } = verdict;
        return await Promise.all(parts.map((part) => landed(batch, part, { checks, notices })));
      }
    } catch (error) {
      // What was in the way may have been a commit in the making.
      if (!(error instanceof FakError && (await hasMoved()))) throw error;
    }
  }
  throw new FakError('Nothing has landed, as the branch keeps moving. Land again when it is quiet.');
}
