import { join } from 'node:path';
import { draftMessage, messageOf } from '../../journal/commit-words.ts';
import type { Entry } from '../../journal/events.ts';
import { refPrefix } from '../../journal/layout.ts';
import { type AssignmentRecord, type Attempt, currentAttempt, type RunState } from '../../journal/state.ts';
import type { Assignment } from '../../plan/assignment.ts';
import { EVERYTHING } from '../../plan/paths.ts';
import { reviewerOf, workerRoles } from '../../plan/roles.ts';
import type { Settings } from '../../plan/settings.ts';
import { askAgent } from '../../run/ask-agent.ts';
import { runAttempt } from '../../run/attempt.ts';
import { reviewQuestion } from '../../run/briefs/replies.ts';
import { stopIfTooLarge } from '../../run/review-work.ts';
import type { Run } from '../../run/run.ts';
import { assertAgentsUsable } from '../../run/usable-agents.ts';
import { removeTrees } from '../../support/files.ts';
import type { StepOptions } from '../../support/next-step.ts';
import { listed, oneLine } from '../../support/text.ts';
import type { CheckReport, Rejection } from '../../verify/records.ts';
import { review } from '../../verify/review.ts';
import { proofOf } from '../../verify/verdict.ts';
import type { Evidence } from '../../verify/verify.ts';
import { keptWorkspaces } from '../../workspace/cache/cache.ts';
import type { Change } from '../../workspace/git/change.ts';
import { commitsIn, type Range, shareOut } from '../../workspace/result/replay.ts';
import type { FinishedRun } from './finished-run.ts';
import { judgeMending } from './judge-mending.ts';
import { declaredBy, type Fault } from './recheck.ts';

const MENDER = 'land';
const NO_REVIEW = 'The reviewer gave no usable answer.';

/** Work that does not fit a branch's tip. */
export interface Misfit extends Range {
  /** The work on the tip, with conflict markers where git could not merge it. */
  changes: Change[];
  conflicts: string[];
  fault: Fault;
}

export interface Mending {
  /** Undefined once the journal has mended work for this tip. */
  fault?: Fault;
  checks?: CheckReport[];
}

export const oneMoreRepair = ({ max_repairs }: Settings): StepOptions => ({ 'max-repairs': String(max_repairs + 1) });

function taskOf(onto: string, { conflicts, fault }: Misfit): string {
  const problem =
    conflicts.length > 0
      ? `Git could not merge ${listed(conflicts, 50)}. Between conflict markers, the first part is from ${onto}, the second is what both started from, and the last is from the work. Resolve each conflict so that both changes have their effect.`
      : `They merge cleanly, but do not hold together. ${fault.detail}`;
  return [
    `Fit the work to ${onto}.`,
    `The task is done and was checked, but ${onto} has had new commits since. HEAD is ${onto} as it is now, and the uncommitted changes in your copy are the work. ${problem}`,
    `Keep all that the new commits changed, and leave their tests as they are: change the work to fit them. Keep the work's own tests too.`,
  ].join('\n\n');
}

function specFor({ assignments }: RunState, finishedRun: FinishedRun, misfit: Misfit): Assignment {
  const written = new Set(misfit.changes.flatMap(({ path, after }) => (after ? [path] : [])));
  const artifacts = [...assignments.values()].flatMap(({ spec }) => spec.artifacts);
  let id = MENDER;
  while (assignments.has(id)) id += '-branch';
  return {
    id,
    text: taskOf(finishedRun.onto, misfit),
    write: [EVERYTHING],
    artifacts: artifacts.filter((path) => written.has(path)),
    checks: [...new Set(declaredBy([finishedRun]).map(({ command }) => command))],
    after: [],
    edits_checks: false,
  };
}

/** A second `land` of the same result on the same tip goes on from the first, and pays for no round again. */
async function assign(run: Run, finishedRun: FinishedRun, misfit: Misfit): Promise<void> {
  const { state, journal, history, repository, location } = run;
  const { fault, ...work } = misfit;
  const about = { result: finishedRun.result.commit, tip: history.base.commit };
  const { mending } = state.landings;
  if (mending?.result === about.result && mending.tip === about.tip) return;
  const spec = specFor(state, finishedRun, misfit);
  await removeTrees([join(keptWorkspaces(repository, location.id), spec.id)]);
  await history.pin(history.base, { ...work, message: 'Work to mend\n', date: 0 }, `${refPrefix(location.id)}misfit`);
  journal.record({ type: 'mending_assigned', ...about, ...work, spec, failure: fault.tail });
}

/** Returns the reviewer's remarks, or undefined if it gave no usable answer. A refusal is in the journal. */
async function askForReview(run: Run, record: AssignmentRecord, evidence: Evidence): Promise<string[] | undefined> {
  const { state, journal, history } = run;
  const reviewer = reviewerOf(state.settings);
  if (!reviewer) return [];
  journal.enter('reviewing');
  const { id } = record.spec;
  const attempt = record.attempts.length;
  const parts = [...state.assignments.values()].filter((each) => currentAttempt(each)?.rejection === undefined);
  const assignment = {
    id,
    text: [
      'Its diff is all the work of the task, fitted to a branch that has moved. It has to keep both the work and what the branch changed. The work was:',
      ...parts.map(({ spec }) => oneLine(spec.text, 2000)),
    ].join('\n  '),
    write: record.spec.write,
    userMessages: parts.flatMap(({ attempts }) => attempts.flatMap(({ message }) => message ?? [])),
    mayEditChecks: false,
  };
  const task = { text: state.launch.task.text, assignments: [assignment] };
  // A reviewer that gave no usable answer is asked again by the next `land`.
  const unanswered = state.landings.ended.filter(({ reason }) => reason.includes(NO_REVIEW)).length;
  const occasion = JSON.stringify([reviewer, attempt, evidence.result.tree, unanswered]);
  const question = { ...reviewQuestion([id]), occasion, tree: evidence.result };
  const { accepted, rejections, remarks } = await review(history, evidence, task, async ({ prompt, cost }) => {
    const beforeAsking = (): void => stopIfTooLarge(state, cost);
    const reply = await askAgent(run, 'reviewer', reviewer, { ...question, prompt, beforeAsking });
    return 'answer' in reply ? reply.answer : undefined;
  });
  if (rejections.length > 0)
    journal.record({ type: 'rejected', rejections: rejections.map((each) => ({ ...each, attempt })) });
  return accepted.length + rejections.length > 0 ? remarks : undefined;
}

/** The run's commits are made again with the mended files, so that none of them holds a conflict marker. */
async function keepMended(
  run: Run,
  mending: Entry<'mending_assigned'>,
  attempt: Attempt,
  evidence: Evidence,
): Promise<void> {
  const { state, journal, repository, location } = run;
  const { result, tip } = mending;
  const commit = await shareOut(repository, await commitsIn(repository, mending), {
    parent: tip,
    tree: evidence.result.tree,
    restMessage: (changes) => draftMessage(state, attempt, changes),
    ref: `${refPrefix(location.id)}mended/${tip}`,
  });
  const proof = proofOf(attempt.assignment, evidence, reviewerOf(state.settings) !== undefined);
  journal.record({ type: 'mended', result, tip, commit, proof, notices: evidence.notices });
}

/** The mending is over unless the attempt is rejected, which the journal then says. */
async function judgeAttempt(
  run: Run,
  finishedRun: FinishedRun,
  attempt: Attempt,
): Promise<Mending & { isOver: boolean }> {
  const { state, journal } = run;
  const record = state.mender as AssignmentRecord;
  const mending = state.landings.mending as Entry<'mending_assigned'>;
  const effect = { ...(attempt.effect as Entry<'effect_pinned'>), message: messageOf(state, attempt) ?? '' };
  journal.enter('checking');
  const { rejection, doubt, evidence, checks } = await judgeMending(run, finishedRun, { mending, effect });
  run.stopper.signal.throwIfAborted();
  const id = { assignment: attempt.assignment, attempt: attempt.attempt };
  if (rejection) journal.record({ type: 'rejected', rejections: [{ ...rejection, ...id }] });
  if (!evidence) return { fault: doubt, checks, isOver: doubt !== undefined };
  if (attempt.rejection) journal.record({ type: 'reinstated', ...id });
  const remarks = await askForReview(run, record, evidence);
  if (!remarks) return { fault: { kind: 'doubt', detail: NO_REVIEW }, checks, isOver: true };
  const known = finishedRun.finished.notices;
  const notices = [
    ...evidence.notices.filter((notice) => !known.includes(notice)),
    ...remarks.map((remark) => `The reviewer remarks: ${remark}`),
  ];
  if (!attempt.rejection) await keepMended(run, mending, attempt, { ...evidence, notices });
  return { checks, isOver: !attempt.rejection };
}

/** Undefined if only the user can mend it. */
function remedyAfter({ unless, final }: Rejection, { fault }: Misfit, settings: Settings): StepOptions | undefined {
  if (unless === 'failing_allowed') return { 'allow-failing': true };
  return fault.remedy ?? (final ? undefined : oneMoreRepair(settings));
}

/** Gives the work to the assignment `land`, for as many turns as the run allows repairs. */
export async function mend(run: Run, finishedRun: FinishedRun, misfit: Misfit): Promise<Mending> {
  const { state, journal } = run;
  const { settings } = state;
  await assign(run, finishedRun, misfit);
  const record = state.mender as AssignmentRecord;
  await assertAgentsUsable(settings, [record.spec]);
  for (;;) {
    const last = record.attempts.at(-1);
    // What an earlier `land` rejected is judged again, since the user may have mended what a check failed for.
    const judged = last?.readBack && !last.readBack.rejection ? await judgeAttempt(run, finishedRun, last) : undefined;
    if (judged?.isOver) return judged;
    const rejection = last?.rejection;
    if (rejection && (rejection.final || record.attempts.length >= settings.max_repairs)) {
      const why = rejection.detail === misfit.fault.detail ? '.' : ` (${rejection.reason}): ${rejection.detail}`;
      const detail = `${misfit.fault.detail} The assignment ${record.spec.id} did not mend that${why}`;
      const remedy = remedyAfter(rejection, misfit, settings);
      return {
        fault: { kind: 'failure', detail, tail: rejection.tail ?? misfit.fault.tail, remedy },
        checks: judged?.checks,
      };
    }
    journal.enter('working');
    const attempt = last && !last.readBack ? last.attempt : record.attempts.length + 1;
    const [role = ''] = workerRoles(settings);
    await runAttempt(run, { record, kind: 'ready', attempt, cause: 'repair', parents: {} }, role);
  }
}
