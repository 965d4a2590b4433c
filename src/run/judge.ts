import { type AssignmentState, assignmentStates, hasWorkDue } from '../journal/assignment-state.ts';
import { ownChecks, sharedChecks } from '../journal/declared-checks.ts';
import { RECONCILE, type RunState } from '../journal/state.ts';
import { isWaived } from '../journal/waivers.ts';
import { type AgentChoice, mayEditChecks, reviewerOf } from '../plan/roles.ts';
import { review } from '../verify/review.ts';
import type { TaskDescription } from '../verify/reviewer-brief.ts';
import { isEnough, isRedRunCheck, proofOf } from '../verify/verdict.ts';
import { type Evidence, verify } from '../verify/verify.ts';
import { askAgent } from './ask-agent.ts';
import { reconcile } from './assignments.ts';
import { stopIfLacking } from './base-checks.ts';
import { messagesForReview, taskWithMessages } from './briefs/messages.ts';
import { reviewQuestion } from './briefs/replies.ts';
import type { Run } from './run.ts';
import { ofAttempts, type SubmittedAttempt, submissionsOf } from './submissions.ts';

function describeTask(state: RunState): TaskDescription {
  const { assignments, settings } = state;
  return {
    text: taskWithMessages(state),
    assignments: [...assignments.values()].map(({ spec, attempts }) => ({
      ...spec,
      userMessages: messagesForReview(state, spec.id),
      mayEditChecks: mayEditChecks(settings, spec) || attempts.some((attempt) => isWaived(attempt, 'checks_edited')),
      refusals: attempts
        .slice(0, -1)
        .flatMap(({ rejection }) => (rejection?.reason === 'review_rejected' ? rejection.detail : [])),
    })),
  };
}

/** An answer is kept under the tree, the reviewer and all that it was shown. Returns whether the reviewer rejected anything. */
async function askForReview(
  run: Run,
  reviewer: AgentChoice,
  evidence: Evidence,
  submissions: SubmittedAttempt[],
): Promise<boolean> {
  const { state, journal, history } = run;
  const open = submissions.filter(({ attempt }) => !isWaived(attempt, 'review_rejected'));
  if (open.length === 0) return false;
  journal.enter('reviewing');
  const shown = Object.fromEntries(submissions.map(({ id, attempt }) => [id, attempt.attempt]));
  const question = {
    ...reviewQuestion([...state.assignments.keys()]),
    occasion: JSON.stringify([reviewer, shown, evidence.result.tree]),
    tree: evidence.result,
  };
  const { rejections, ...said } = await review(history, evidence, describeTask(state), async (prompt) => {
    const reply = await askAgent(run, 'reviewer', reviewer, { ...question, prompt });
    return 'answer' in reply ? reply.answer : undefined;
  });
  const standing = ofAttempts(rejections, open).map((rejection) => {
    const hasProof = isEnough(proofOf(rejection.assignment, evidence, false), state.settings.require_proof);
    return hasProof ? rejection : { ...rejection, unsoundAnyway: true };
  });
  journal.record({ type: 'reviewed', shown, ...said, rejections: standing });
  return standing.length > 0;
}

/** One more assignment can mend a check of the whole run that is still red, if no other was rejected. */
function mayReconcile({ settings }: RunState, all: readonly AssignmentState[], { submissions }: Evidence): boolean {
  const hasReconciled = all.some(({ record }) => record.spec.id === RECONCILE);
  const allStand = submissions.length === all.length;
  return settings.max_repairs > 0 && !hasReconciled && allStand && submissions.some(({ effect }) => effect);
}

/** Checks and reviews the work that stands. Returns `again` when that sent someone back to work or left someone out. */
export async function judgeWork(run: Run): Promise<Evidence | 'again' | undefined> {
  const { state, journal } = run;
  const all = assignmentStates(state);
  const submissions = submissionsOf(state, all);
  if (submissions.length === 0) return undefined;
  journal.enter('checking');
  const submitted = all.filter(({ kind }) => kind === 'submitted');
  const checks = [...sharedChecks(state), ...submitted.flatMap(({ record }) => ownChecks(record))];
  const { rejections, evidence, checks: reports } = await verify(run.verifier, submissions, checks);
  run.stopper.signal.throwIfAborted();
  journal.record({ type: 'judged', checks: reports });
  for (const report of reports) stopIfLacking(state, report);
  if (!evidence) {
    journal.record({ type: 'rejected', rejections: ofAttempts(rejections, submissions) });
    return 'again';
  }

  // A message that came meanwhile has made more work, so a review of this tree would be wasted.
  if (hasWorkDue(state)) return 'again';
  const reviewer = reviewerOf(state.settings);
  if (reviewer && (await askForReview(run, reviewer, evidence, submissions))) return 'again';

  if (hasWorkDue(state)) return 'again';
  const red = evidence.checks.filter(isRedRunCheck);
  if (red.length === 0 || !mayReconcile(state, all, evidence)) return evidence;
  journal.record(reconcile(state, red));
  return 'again';
}
