import type { AssignmentState } from '../journal/assignment-state.ts';
import { ownChecks } from '../journal/declared-checks.ts';
import { repairsOf } from '../journal/repairs.ts';
import type { RunState } from '../journal/state.ts';
import type { DeclaredCheck } from '../verify/checks.ts';
import { withAncestors } from '../verify/submission.ts';
import { earlyVerifier } from '../verify/verifier.ts';
import { verify } from '../verify/verify.ts';
import { stopIfLacking } from './base-checks.ts';
import type { Run } from './run.ts';
import { ofAttempts, submissionsOf } from './submissions.ts';
import { sparingUninstalled } from './uninstalled.ts';

type Submitted = Extract<AssignmentState, { kind: 'submitted' }>;

/** A check that no other assignment waits for is run early only to start a repair sooner. */
export function isWorthCheckingEarly({ settings }: RunState, { record, attempt }: Submitted): boolean {
  const canFail = record.spec.checks.length > 0 || Boolean(attempt.readBack?.unsound.length);
  return canFail && repairsOf(record) < settings.max_repairs;
}

/** A check that an unfinished assignment has to pass too is expected to fail until that one is done. */
function checksOfItsOwn(all: readonly AssignmentState[], { record }: Submitted): DeclaredCheck[] {
  const unfinished = all.filter(({ kind }) => kind === 'ready' || kind === 'waiting');
  const theirs = new Set(unfinished.flatMap((other) => other.record.spec.checks));
  return ownChecks(record).filter(({ command }) => !theirs.has(command));
}

/**
 * Runs an assignment's own checks before all the work is there, so that a repair need not wait for the slowest worker.
 * The work may only lack a sibling's, so `reinstate` takes the rejection back if the whole does not bear it out. A pass
 * here is no evidence for the verdict. With `dropped`, no other assignment waits for the answer.
 */
export async function checkEarly(
  run: Run,
  all: readonly AssignmentState[],
  due: Submitted,
  dropped?: AbortSignal,
): Promise<void> {
  const { state, journal } = run;
  const { record, attempt } = due;
  const verifier = earlyVerifier(run.verifier, dropped);
  const checks = dropped ? checksOfItsOwn(all, due) : ownChecks(record);
  const handedIn = submissionsOf(state, all);
  const own = handedIn.filter((submission) => submission.attempt === attempt);
  const needed = own.flatMap((submission) => withAncestors(submission, handedIn));
  const alone = await verify(verifier, needed, checks, { rejectionsOnly: true });
  // A check that fails for want of another's work can look like one that lacks a file or a port.
  if (!dropped) for (const report of alone.checks) stopIfLacking(state, report);
  let rejections = ofAttempts(await sparingUninstalled(verifier, needed, alone.rejections), own);

  if (rejections.length > 0 && handedIn.length > needed.length) {
    const together = await verify(verifier, handedIn, checks, { rejectionsOnly: true });
    if (ofAttempts(together.rejections, own).length === 0) rejections = [];
  }
  dropped?.throwIfAborted();
  if (rejections.length > 0) journal.record({ type: 'rejected', rejections, early: true });
  else journal.record({ type: 'cleared', assignment: attempt.assignment, attempt: attempt.attempt });
}
