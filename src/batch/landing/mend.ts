import { join } from 'node:path';
import type { AssignmentRecord, Attempt } from '../../journal/assignment-record.ts';
import { draftMessage, messageOf } from '../../journal/commit-words.ts';
import type { Entry } from '../../journal/events.ts';
import { refPrefix, stepFor } from '../../journal/layout.ts';
import { isRepairable, mayRepair, repairsOf } from '../../journal/repairs.ts';
import { isWaived, waivableOf } from '../../journal/waivers.ts';
import { type AgentChoice, agentName, reviewerOf, workerRoles } from '../../plan/roles.ts';
import type { Settings } from '../../plan/settings.ts';
import { askAgent } from '../../run/ask-agent.ts';
import { runAttempt } from '../../run/attempt.ts';
import { reviewQuestion } from '../../run/briefs/replies.ts';
import { stepToAnswer } from '../../run/next-for-rejected.ts';
import { stopIfTooLarge } from '../../run/review-work.ts';
import type { Run } from '../../run/run.ts';
import { assertAgentsUsable } from '../../run/usable-agents.ts';
import { removeTrees } from '../../support/files.ts';
import type { StepOptions } from '../../support/next-step.ts';
import type { CheckReport, Proof, Rejection } from '../../verify/records.ts';
import { review } from '../../verify/review.ts';
import { proofOf } from '../../verify/verdict.ts';
import type { Evidence } from '../../verify/verify.ts';
import { keptWorkspaces } from '../../workspace/cache/cache.ts';
import { commitsIn, shareOut } from '../../workspace/result/replay.ts';
import type { FinishedRun } from './finished-run.ts';
import { judgeMending } from './judge-mending.ts';
import { describeMending, specFor, type WorkToMend } from './mending-task.ts';
import { type Fault } from './recheck.ts';
import { landByHand } from './refusals.ts';

const NO_REVIEW = 'The reviewer gave no usable answer.';

export interface Mending {
  /** Undefined once the journal has mended work for this tip. */
  fault?: Fault;
  checks?: CheckReport[];
}

export const oneMoreRepair = ({ max_repairs }: Pick<Settings, 'max_repairs'>): StepOptions => ({
  'max-repairs': String(max_repairs + 1),
});

/** A second `land` of the same result on the same tip goes on from the first, and pays for no round again. */
async function assign(run: Run, finishedRun: FinishedRun, toMend: WorkToMend): Promise<void> {
  const { state, journal, history, repository, location } = run;
  const { fault, ...work } = toMend;
  const about = { result: finishedRun.result.commit, tip: history.base.commit };
  const { mending } = state.landings;
  if (mending?.result === about.result && mending.tip === about.tip) return;
  const spec = specFor(state, finishedRun, toMend);
  await removeTrees([join(keptWorkspaces(repository, location.id), spec.id)]);
  await history.pin(history.base, { ...work, message: 'Work to mend\n', date: 0 }, `${refPrefix(location.id)}misfit`);
  // With conflicts no check has run yet, and what git said is in the assignment's text.
  const failure = work.conflicts.length > 0 ? undefined : fault.tail;
  journal.record({ type: 'mending_assigned', ...about, ...work, spec, failure });
}

/** Returns the reviewer's remarks, or undefined if it gave no usable answer. A refusal is in the journal. */
async function askForReview(run: Run, reviewer: AgentChoice, evidence: Evidence): Promise<string[] | undefined> {
  const { state, journal, history } = run;
  journal.enter('reviewing');
  const record = state.mender as AssignmentRecord;
  const { id } = record.spec;
  const attempt = record.attempts.length;
  // A reviewer that gave no usable answer is asked again by the next `land`.
  const unanswered = state.landings.ended.filter(({ reason }) => reason.includes(NO_REVIEW)).length;
  const occasion = JSON.stringify([reviewer, attempt, evidence.result.tree, unanswered]);
  const question = { ...reviewQuestion([id]), occasion, tree: evidence.result };
  const task = describeMending(state, record);
  const { accepted, rejections, remarks } = await review(history, evidence, task, async ({ prompt, cost }) => {
    const beforeAsking = (): void => stopIfTooLarge(state, cost);
    const reply = await askAgent(run, 'reviewer', reviewer, { ...question, prompt, beforeAsking });
    return 'answer' in reply ? reply.answer : undefined;
  });
  const unsoundAnyway = !proofOf(id, evidence, false);
  if (rejections.length > 0)
    journal.record({ type: 'rejected', rejections: rejections.map((each) => ({ ...each, attempt, unsoundAnyway })) });
  return accepted.length + rejections.length > 0 ? remarks : undefined;
}

/** The run's commits are made again with the mended files, so that none of them holds a conflict marker. */
async function keepMended(
  run: Run,
  mending: Entry<'mending_assigned'>,
  attempt: Attempt,
  { tree, ...shown }: { tree: string; proof?: Proof; notices: string[] },
): Promise<void> {
  const { state, journal, repository, location } = run;
  const { result, tip } = mending;
  const commit = await shareOut(repository, await commitsIn(repository, mending), {
    parent: tip,
    tree,
    restMessage: (changes) => draftMessage(state, attempt, changes),
    ref: `${refPrefix(location.id)}mended/${tip}`,
  });
  journal.record({ type: 'mended', result, tip, commit, ...shown });
}

/** The mending is over unless the attempt is rejected, which the journal then says. */
async function judgeAttempt(
  run: Run,
  finishedRun: FinishedRun,
  attempt: Attempt,
): Promise<Mending & { isOver: boolean }> {
  const { state, journal } = run;
  const mending = state.landings.mending as Entry<'mending_assigned'>;
  const effect = { ...(attempt.effect as Entry<'effect_pinned'>), message: messageOf(state, attempt) ?? '' };
  journal.enter('checking');
  const work = { mending, effect, editsAreWaived: isWaived(attempt, 'checks_edited') };
  const { rejection, doubt, evidence, checks } = await judgeMending(run, finishedRun, work);
  run.stopper.signal.throwIfAborted();
  const id = { assignment: attempt.assignment, attempt: attempt.attempt };
  if (rejection) journal.record({ type: 'rejected', rejections: [{ ...rejection, ...id }] });
  if (!evidence) return { fault: doubt, checks, isOver: doubt !== undefined };
  if (attempt.rejection) journal.record({ type: 'reinstated', ...id });
  const isReviewWaived = isWaived(attempt, 'review_rejected');
  const reviewer = isReviewWaived ? undefined : reviewerOf(state.settings);
  const remarks = reviewer ? await askForReview(run, reviewer, evidence) : [];
  if (!remarks) return { fault: { kind: 'doubt', detail: NO_REVIEW }, checks, isOver: true };
  if (attempt.rejection) return { checks, isOver: false };

  const { outcome, notices: known } = finishedRun.finished;
  const proof = proofOf(attempt.assignment, evidence, reviewer !== undefined);
  // The run's own proof stands if it rests on checks that the worker has left alone.
  if (!proof && outcome.proof && (outcome.proof === 'review' || attempt.waived)) {
    const detail = 'Nothing proves the mended work: no check of yours fails without it, and no reviewer accepted it.';
    const turnedOff = isReviewWaived ? undefined : reviewerOf(state.runSettings);
    const help = turnedOff ? { remedy: { reviewer: agentName(turnedOff) } } : { next: landByHand(finishedRun) };
    return { fault: { kind: 'doubt', detail, ...help }, checks, isOver: true };
  }
  const notices = [
    ...evidence.notices.filter((notice) => !known.includes(notice)),
    ...remarks.map((remark) => `The reviewer remarks: ${remark}`),
  ];
  await keepMended(run, mending, attempt, { tree: evidence.result.tree, proof, notices });
  return { checks, isOver: true };
}

/** Why the mending has ended with a rejection, and what can take it further. */
function faultAfter({ state, location }: Run, rejection: Rejection, { fault }: WorkToMend): Fault {
  const { assignment, reason, unless, unsoundAnyway } = rejection;
  const tail = rejection.tail ?? fault.tail;
  if (reason === 'blocked') {
    const detail = `${fault.detail} The assignment ${assignment} waits for your answer. ${rejection.detail}`;
    return { kind: 'doubt', detail, tail, next: stepToAnswer(location, assignment) };
  }
  const why = rejection.detail === fault.detail ? '.' : ` (${reason}): ${rejection.detail}`;
  const failure: Fault = {
    kind: 'failure',
    detail: `${fault.detail} The assignment ${assignment} did not mend that${why}`,
    tail,
  };
  if (unless === 'failing_allowed') return { ...failure, remedy: { 'allow-failing': true } };
  const record = state.mender as AssignmentRecord;
  if (waivableOf(record) && !unsoundAnyway) return { ...failure, next: stepFor(location, 'accept', { assignment }) };
  const rounds = Math.max(state.settings.max_repairs, repairsOf(record));
  return {
    ...failure,
    remedy: fault.remedy ?? (isRepairable(record) ? oneMoreRepair({ max_repairs: rounds }) : undefined),
  };
}

/** Gives the work to the assignment `land`, for as many turns as the run allows repairs, and one for each message. */
export async function mend(run: Run, finishedRun: FinishedRun, toMend: WorkToMend): Promise<Mending> {
  const { state, journal } = run;
  const { settings, messages } = state;
  await assign(run, finishedRun, toMend);
  const record = state.mender as AssignmentRecord;
  await assertAgentsUsable(settings, [record.spec]);
  for (;;) {
    const last = record.attempts.at(-1);
    const hasMessage = messages.waitFor(record.spec.id);
    // What an earlier `land` rejected is judged again, since the user may have mended what a check failed for.
    const isHandedIn = last?.readBack && (!last.readBack.rejection || isWaived(last, 'missing_artifact'));
    const judged = isHandedIn && !hasMessage ? await judgeAttempt(run, finishedRun, last) : undefined;
    if (judged?.isOver) return judged;
    const rejection = last?.rejection;
    if (rejection && !hasMessage && !mayRepair(record, settings.max_repairs))
      return { fault: faultAfter(run, rejection, toMend), checks: judged?.checks };
    journal.enter('working');
    const attempt = last && !last.readBack ? last.attempt : record.attempts.length + 1;
    const [role = ''] = workerRoles(settings);
    const cause = hasMessage ? 'message' : 'repair';
    await runAttempt(run, { record, kind: 'ready', attempt, cause, parents: {} }, role);
  }
}
