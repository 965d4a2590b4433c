import { RECONCILE } from '../journal/assignment-record.ts';
import { type AssignmentState, assignmentStates, hasWorkDue } from '../journal/assignment-state.ts';
import { ownChecks, sharedChecks } from '../journal/declared-checks.ts';
import type { RunState } from '../journal/state.ts';
import { reviewerOf } from '../plan/roles.ts';
import type { DeclaredCheck } from '../verify/checks.ts';
import { isRedRunCheck } from '../verify/verdict.ts';
import { type Evidence, verify } from '../verify/verify.ts';
import { reconcile } from './assignments.ts';
import { stopIfLacking } from './base-checks.ts';
import { WorkReview } from './review-work.ts';
import type { Run } from './run.ts';
import { ofAttempts, type SubmittedAttempt, submissionsOf } from './submissions.ts';
import { sparingUninstalled } from './uninstalled.ts';

/** One more assignment can mend a check of the whole run that is still red, if no other was rejected. */
function mayReconcile({ settings }: RunState, all: readonly AssignmentState[], { submissions }: Evidence): boolean {
  const hasReconciled = all.some(({ record }) => record.spec.id === RECONCILE);
  const allStand = submissions.length === all.length;
  return settings.max_repairs > 0 && !hasReconciled && allStand && submissions.some(({ effect }) => effect);
}

/** Undefined if the checks reject someone. */
async function checkWork(
  run: Run,
  submissions: readonly SubmittedAttempt[],
  checks: readonly DeclaredCheck[],
): Promise<Evidence | undefined> {
  const { state, journal } = run;
  const { rejections, evidence, checks: reports } = await verify(run.verifier, submissions, checks);
  run.stopper.signal.throwIfAborted();
  journal.record({ type: 'judged', checks: reports });
  for (const report of reports) stopIfLacking(state, report);
  if (evidence) return evidence;
  const found = await sparingUninstalled(run.verifier, submissions, rejections);
  run.stopper.signal.throwIfAborted();
  journal.record({ type: 'rejected', rejections: ofAttempts(found, submissions) });
  return undefined;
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
  const reviewer = reviewerOf(state.settings);
  const review = reviewer && new WorkReview(run, reviewer, submissions);
  try {
    review?.beginBeside(checks);
    const evidence = await checkWork(run, submissions, checks);
    // A message that came meanwhile has made more work, so a review of this tree would be wasted.
    if (!evidence || hasWorkDue(state)) return 'again';
    if ((await review?.finish(evidence)) || hasWorkDue(state)) return 'again';

    const red = evidence.checks.filter(isRedRunCheck);
    if (red.length === 0 || !mayReconcile(state, all, evidence)) return evidence;
    journal.record(reconcile(state, red));
    return 'again';
  } finally {
    await review?.drop();
  }
}
