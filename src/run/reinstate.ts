import { isDeepStrictEqual } from 'node:util';
import { currentAttempt } from '../journal/assignment-record.ts';
import { type AssignmentState, assignmentStates, orderOf } from '../journal/assignment-state.ts';
import { ownChecks } from '../journal/declared-checks.ts';
import { isPlainRepair, refusalOfSameWork } from '../journal/repairs.ts';
import { ancestors } from '../plan/ordering.ts';
import { earlyVerifier } from '../verify/verifier.ts';
import { verify } from '../verify/verify.ts';
import type { Run } from './run.ts';
import { submissionsOf } from './submissions.ts';

type Submitted = Extract<AssignmentState, { kind: 'submitted' }>;

/** Of an assignment that ended rejected, the attempts that failed only before the whole was there. The latest is first. */
function attemptsInDoubt(current: AssignmentState): Submitted[] {
  const { record } = current;
  const last = currentAttempt(record);
  if (current.kind !== 'rejected' || !last || current.rejection !== last.rejection) return [];
  const attempts = record.attempts.filter(({ undone }) => !undone);
  const since = attempts.findLastIndex((attempt) => !isPlainRepair(attempt));
  return attempts
    .slice(since)
    .filter(({ rejectedEarly, parents }) => rejectedEarly && isDeepStrictEqual(parents, last.parents))
    .map((attempt): Submitted => ({ kind: 'submitted', record, attempt }))
    .reverse();
}

/** Those of these attempts whose own checks find no fault in them, when all are put together with the work that stands. */
async function passingOnWhole(run: Run, all: readonly AssignmentState[], tried: Submitted[]): Promise<Submitted[]> {
  const { state } = run;
  const byId = new Map(tried.map((each) => [each.record.spec.id, each]));
  const order = orderOf(state);
  // What follows a rejected assignment started without its work, and would have to start again.
  const startedWithout = ({ record }: AssignmentState): boolean =>
    record.spec.after.length + record.follows.length > 0 &&
    [...ancestors(order, record.spec.id)].some((id) => byId.has(id));
  const whole = all.filter((each) => !startedWithout(each)).map((each) => byId.get(each.record.spec.id) ?? each);
  const included = tried.filter((each) => whole.includes(each));
  const checks = included.flatMap(({ record }) => ownChecks(record));
  const submissions = submissionsOf(state, whole);
  const { rejections } = await verify(earlyVerifier(run.verifier), submissions, checks, { rejectionsOnly: true });
  return included.filter(({ record }) => !rejections.some(({ assignment }) => assignment === record.spec.id));
}

/**
 * An early failure rejects an assignment only if its check also fails on the whole. Otherwise the attempt stands again,
 * and the repairs that came to nothing are undone and not counted. Returns whether any was reinstated.
 */
export async function reinstate(run: Run): Promise<boolean> {
  const all = assignmentStates(run.state);
  const inDoubt = all.map(attemptsInDoubt);
  // First the latest such attempt of each assignment, then the one before it, and so on.
  for (let back = 0; ; back++) {
    const tried = inDoubt.flatMap((attempts) => attempts[back] ?? []);
    if (tried.length === 0) return false;
    const passing = await passingOnWhole(run, all, tried);
    run.stopper.signal.throwIfAborted();
    for (const each of passing) {
      const { assignment, attempt } = each.attempt;
      await run.executor.discard(assignment);
      run.journal.record({
        type: 'reinstated',
        assignment,
        attempt,
        rejection: refusalOfSameWork(each.record, each.attempt),
      });
    }
    if (passing.length > 0) return true;
  }
}
