import type { RunEvent } from '../../journal/events.ts';
import type { Landing } from '../../journal/landing-records.ts';
import { type RunLocation, refPrefix } from '../../journal/layout.ts';
import { afterOtherLandings, appendToRun } from '../../run/append.ts';
import { FakError } from '../../support/errors.ts';
import { listed } from '../../support/text.ts';
import { git, type Repository } from '../../workspace/git/git.ts';
import { changesBetween, merge, type Range, replay, type Step, treeOf } from '../../workspace/result/replay.ts';
import { type FinishedRun, missingFrom, readFinishedRun } from './finished-run.ts';
import { type Candidate, conflictIn, judgeOnTip, type TipOptions, type TipVerdict } from './on-tip.ts';
import { type LandingFlags, refusal } from './refusals.ts';
import type { Target } from './targets.ts';
import type { UsersGit } from './workbench.ts';

/** How often the branch may move, or the work be mended, before one call gives up. */
const MOST_TRIES = 20;

export interface LanderOptions extends LandingFlags, TipOptions {}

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

interface Plan {
  parts: Part[];
  /** Undefined if the tip has all of the work. */
  candidate?: Candidate;
  /** The candidate's very files have been checked, as the branch has not moved. */
  isChecked: boolean;
}

export function record(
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
async function planOn({ repository, options, usersGit, locations }: Batch, tip: string): Promise<Plan> {
  const tipTree = await treeOf(repository, tip);
  const plan: Plan = { parts: [], isChecked: false };
  for (const location of locations) {
    const run = await readFinishedRun(repository, location, options);
    // A pull request has to bring along the work that an item of a wave started from.
    const start = options.pr ? run.launchCommit : run.result.base;
    const missing = await missingFrom(repository, run, { tip, start });
    if ('landedAs' in missing) {
      plan.parts.push({ run, steps: [], commits: { from: missing.before, to: missing.landedAs } });
      continue;
    }
    const earlier = plan.candidate;
    const { steps, ...replayed } = await replay(usersGit.mergeIn, missing, earlier?.tree ?? tipTree);
    plan.parts.push({ run, steps });
    if (steps.length === 0 && replayed.conflicts.length === 0) continue;
    const runs: Candidate['runs'] = earlier ? [...earlier.runs, run] : [run];
    plan.candidate = { ...replayed, runs, tip: { commit: tip, tree: tipTree }, range: earlier?.range ?? missing };
    plan.isChecked = !earlier && missing.isChecked && missing.from === tip;
    if (replayed.conflicts.length > 0) break;
  }
  return plan;
}

/** The conflicts that are with the user's uncommitted work. The markers would show it to a worker, who could keep it. */
async function conflictsWithUncommitted(
  { usersGit }: Batch,
  { runs: [run], conflicts, tip }: Candidate,
): Promise<string[]> {
  if (!run.state.launch.base.uncommitted) return [];
  const uncommitted = { from: `${run.launchCommit}^`, to: run.launchCommit };
  const { tree, conflicts: differing } = await merge(usersGit.mergeIn, uncommitted, tip.tree);
  const stillUncommitted = (await changesBetween(usersGit.mergeIn, tip.tree, tree)).map(({ path }) => path);
  const own = await changesBetween(usersGit.mergeIn, run.result.base, run.result.commit);
  // A conflict has the new name of a file that the work renamed.
  const touched = new Set([...conflicts, ...own.flatMap(({ path, after }) => (after ? [] : [path]))]);
  return [...new Set([...stillUncommitted, ...differing])].filter((path) => touched.has(path));
}

async function judge(batch: Batch, candidate: Candidate): Promise<TipVerdict | Landing> {
  const { options, target, locations } = batch;
  const [{ state }] = candidate.runs;
  const hasConflicts = candidate.conflicts.length > 0;
  if (hasConflicts && locations.length > 1) return { fault: conflictIn(candidate) };
  const uncommitted = hasConflicts ? await conflictsWithUncommitted(batch, candidate) : [];
  if (uncommitted.length > 0) {
    const reason = `Nothing has landed. The work builds on your uncommitted changes to ${listed(uncommitted)}, which never land. Commit them, then land again.`;
    return { state: 'refuted', reason, next: { action: 'review_working_tree' } };
  }
  const settings = options.correct?.(state.settings) ?? state.settings;
  if (hasConflicts && settings.max_repairs === 0) return { fault: conflictIn(candidate) };
  await target.assertReachable({ from: candidate.tip.commit, to: candidate.tree });
  return judgeOnTip(candidate, options);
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
    await git(repository, ['update-ref', `${refPrefix(location.id)}landing`, newest]);
    const about = { result: result.commit, onto, tip: from, commit: newest, pushed_to: target.pushedTo };
    await record(batch, location, { type: 'landing_prepared', ...about });
  }
  options.signal.throwIfAborted();
  return newest === tip || target.advance({ from: tip, to: newest });
}

async function describe({ target }: Batch, { run, commits }: Part, tip: string, judged: TipVerdict): Promise<Landing> {
  const mended = run.state.landings.mended.findLast(({ result }) => result === run.result.commit);
  const notices = [...(mended?.notices ?? []), ...(judged.notices ?? [])];
  const said = await target.describe(commits as Range);
  return { state: 'landed', ...said, onto: run.onto, tip, checks: judged.checks, notices };
}

/** Lands all these runs in one move, and returns how each ended. If they cannot all land, it returns why. */
export async function landTogether(batch: Batch): Promise<Landing[] | Landing> {
  const { target, options } = batch;
  let judged: TipVerdict = {};
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    options.signal.throwIfAborted();
    const tip = await target.tip();
    const { parts, candidate, isChecked } = await planOn(batch, tip);
    if (candidate && !isChecked) {
      const verdict = await judge(batch, candidate);
      const [run] = candidate.runs;
      const settings = options.correct?.(run.state.settings) ?? run.state.settings;
      const { fault } = 'state' in verdict ? {} : verdict;
      const refused =
        'state' in verdict ? verdict : fault && refusal(run, { ...verdict, fault }, { flags: options, settings });
      if (refused && (await target.tip()) === tip) return { ...refused, onto: run.onto, tip };
      judged = refused ? {} : verdict;
      if (refused || judged.isMended) continue;
    }
    if (await commitAndAdvance(batch, parts, tip))
      return Promise.all(parts.map((part) => describe(batch, part, tip, judged)));
  }
  throw new FakError('Nothing has landed, as the branch keeps moving. Land again when it is quiet.');
}
