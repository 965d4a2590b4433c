import { RECONCILE } from '../journal/assignment-record.ts';
import { stepFor } from '../journal/layout.ts';
import type { Outcome } from '../journal/records.ts';
import { agentName, reviewerOf } from '../plan/roles.ts';
import type { NextStep, StepOptions } from '../support/next-step.ts';
import { listed, oneLine, plural } from '../support/text.ts';
import { doubtAbout, failureOf, proofClause, ranOutOfTime, readsNoTests } from '../verify/reasons.ts';
import type { CheckReport, Rejection, Verdict } from '../verify/records.ts';
import {
  decides,
  type Facts,
  holds,
  isEnough,
  isRedRunCheck,
  isSound,
  waitsForAnswer,
  waitsForInstall,
  weakestProof,
} from '../verify/verdict.ts';
import type { Evidence } from '../verify/verify.ts';
import { branchOf, type Result } from '../workspace/result/publish.ts';
import { type RejectedWork, stepForRejected } from './next-for-rejected.ts';

/** All that a verdict is explained from. */
export interface FinishedRun extends Facts, RejectedWork {
  verdict: Verdict;
  checks: readonly CheckReport[];
  rejections: readonly Rejection[];
  waivers: readonly Pick<Rejection, 'assignment' | 'reason'>[];
  evidence?: Evidence;
  result: Result | null;
  /** Which of the work's dependencies the checks did not run on, and the flags that would install them. */
  uninstalled?: { reason: string; flags?: StepOptions };
}

type Explanation = Pick<Outcome, 'reason' | 'next'>;

const AT_READBACK = new Set(['agent_failed', 'no_effect', 'outside_lease', 'too_large', 'missing_artifact']);
const AT_CHECKS = new Set(['check_failed', 'checks_edited', 'bad_citation', 'review_rejected']);

function whatProvesIt({ evidence, assignments, reviewer, result, checks }: FinishedRun): string {
  const standing = checks.filter(
    ({ assignment }) => assignment === null || evidence?.submissions.some(({ id }) => id === assignment),
  );
  const { clause, numbers } = evidence ? proofClause(evidence, standing) : { clause: '', numbers: '' };
  if (!result && !clause) return 'the proof is the review, and each quote is in the file that it cites';
  if (!clause && readsNoTests(standing))
    return 'the proof is the review, as no check of yours went from red to green, and fak could read none of their tests';
  if (!clause)
    return `the proof is the review, as no check or test of yours went from red to green untouched${numbers}`;
  const isReviewed = reviewer && !assignments.some(({ reviewWaived }) => reviewWaived);
  const reviewed = assignments.some(({ proof }) => proof === 'review') ? 'all of the work' : 'the diff';
  return isReviewed ? `${clause}${numbers}, and the reviewer accepted ${reviewed}` : `${clause}${numbers}`;
}

const rejectedClause = ({ rejections }: FinishedRun): string =>
  listed(rejections.map(({ assignment, reason }) => `${assignment} (${reason})`));

function takeResult({ run, result }: FinishedRun): NextStep {
  const branch = result && branchOf(result.ref);
  return branch ? { action: 'merge', branch } : stepFor(run, result ? 'apply' : 'report');
}

function mendRedCheck({ run, settings, result }: FinishedRun, { command }: CheckReport): NextStep {
  if (!result) return stepFor(run, 'report');
  // With repairs allowed, the run assigns `reconcile`.
  if (settings.max_repairs === 0) return stepFor(run, 'resume', { 'max-repairs': '1' });
  return stepFor(run, 'resume', { message: `Make this pass: ${oneLine(command, 500)}` });
}

function refuted(finished: FinishedRun): Explanation {
  const { checks, rejections } = finished;
  const red = finished.evidence && checks.find(isRedRunCheck);
  if (!red) {
    const [only, second] = rejections;
    const why =
      only && !second
        ? `${only.assignment} (${only.reason}): ${oneLine(only.detail, 300)}`
        : `${rejectedClause(finished)}.`;
    return { reason: `No assignment was accepted: ${why}`, next: stepForRejected(finished) };
  }
  const without = rejections.some(({ assignment }) => assignment !== RECONCILE)
    ? `, which lacks ${rejectedClause(finished)}`
    : '';
  const mend = rejections.length > 0 ? stepForRejected(finished) : mendRedCheck(finished, red);
  const next = red.excusable ? stepFor(finished.run, 'resume', { 'allow-failing': true }) : mend;
  return { reason: failureOf(red, `on the result${without}`), next };
}

function doubtfulCheck({ run, settings }: FinishedRun, check: CheckReport, inspectResult: NextStep): Explanation {
  const longer = `${Math.ceil((settings.check_timeout_ms * 3) / 1000)}s`;
  const next = ranOutOfTime(check) ? stepFor(run, 'resume', { 'check-timeout': longer }) : inspectResult;
  return { reason: doubtAbout(check), next };
}

function unanswered(finished: FinishedRun): Explanation {
  const questions = finished.rejections.filter(({ final }) => final);
  const who = listed(questions.map(({ assignment }) => assignment));
  const reason =
    questions.length === 1 ? `${who} waits for your answer. ${questions[0]?.detail}` : `${who} wait for your answers.`;
  return { reason, next: stepForRejected(finished) };
}

function unverified(finished: FinishedRun): Explanation {
  const { run, settings, evidence, assignments, checks, uninstalled, result } = finished;
  const accepted = assignments.filter((assignment) => assignment.accepted);
  const inspectResult = stepFor(run, result ? 'diff' : 'report');
  if (waitsForAnswer(assignments)) return unanswered(finished);
  if (waitsForInstall(assignments))
    return { reason: "The checks fail, but they ran without the work's dependencies.", next: inspectResult };
  if (uninstalled && evidence?.uninstalled.size) return { reason: uninstalled.reason, next: inspectResult };
  const counts = ({ assignment }: CheckReport): boolean =>
    assignment === null || accepted.some(({ id }) => id === assignment);
  const doubtful = checks.filter(decides).find((check) => counts(check) && !holds(check));
  if (doubtful) return doubtfulCheck(finished, doubtful, inspectResult);
  const reviewer = reviewerOf(settings);
  if (reviewer && accepted.some(({ reviewerAccepted, reviewWaived }) => !reviewerAccepted && !reviewWaived)) {
    return {
      reason: 'The reviewer gave no usable answer.',
      next: stepFor(run, 'resume', { reviewer: agentName(reviewer) }),
    };
  }
  const unproven = listed(accepted.filter(({ proof }) => !isEnough(proof, settings.require_proof)).map(({ id }) => id));
  const reason = accepted.every(({ proof }) => proof)
    ? `The proof of ${unproven} is weaker than the \`${settings.require_proof}\` proof that you require.`
    : `Nothing proves ${unproven}: no check of yours went from red to green with the base's check files, no new test fails without the change, and ${reviewer ? 'a waiver is no proof' : 'there was no reviewer'}.`;
  return { reason, next: inspectResult };
}

function explanationOf(finished: FinishedRun): Explanation {
  const { verdict, assignments, rejections } = finished;
  const total = plural(assignments.length, 'assignment');
  switch (verdict) {
    case 'verified': {
      const all = ['The assignment was', 'Both assignments were'][assignments.length - 1] ?? `All ${total} were`;
      return { reason: `${all} accepted: ${whatProvesIt(finished)}.`, next: takeResult(finished) };
    }
    case 'partial': {
      const share = `${assignments.length - rejections.length} of ${total}`;
      return {
        reason: `Accepted ${share} and left out ${rejectedClause(finished)}; ${whatProvesIt(finished)}.`,
        next: stepForRejected(finished),
      };
    }
    case 'refuted':
      return refuted(finished);
    case 'unverified':
      return unverified(finished);
  }
}

/** Whatever else went wrong, checks that ran on the old dependencies have to run again first. */
function withInstall({ run, uninstalled }: FinishedRun, { reason, next }: Explanation): Explanation {
  if (!uninstalled?.flags) return { reason, next };
  const whole = reason === uninstalled.reason ? reason : `${reason} ${uninstalled.reason}`;
  return { reason: whole, next: stepFor(run, 'resume', uninstalled.flags) };
}

function withWaivers({ waivers }: FinishedRun, { reason, next }: Explanation): Explanation {
  const waived = new Set(waivers.map((waiver) => `${waiver.reason} for ${waiver.assignment}`));
  return { reason: waived.size > 0 ? `${reason} You waived ${listed([...waived])}.` : reason, next };
}

/** The verdict in one sentence, the command to type now, and how each of the three stages went. */
export function explain(finished: FinishedRun): Outcome {
  const { verdict, assignments, rejections, evidence, checks } = finished;
  const rejectedAt = (reasons: Set<string>): boolean => rejections.some(({ reason }) => reasons.has(reason));
  const step = (failed: boolean, passed: boolean): Outcome['reconciliation'] =>
    failed ? 'failed' : passed ? 'passed' : 'not_observed';
  const sharedFail = checks.some(
    ({ assignment, result, excused }) => evidence && assignment === null && result === 'failed' && !excused,
  );
  const allBlocked = rejections.filter(({ reason }) => reason === 'blocked').length === assignments.length;
  const allPass = evidence?.checks.filter(decides).every(holds) ?? false;
  return {
    verdict,
    proof: isSound(verdict)
      ? weakestProof(assignments.filter(({ accepted }) => accepted).map(({ proof }) => proof))
      : null,
    ...withWaivers(finished, withInstall(finished, explanationOf(finished))),
    effect_readback: step(rejectedAt(AT_READBACK), !allBlocked),
    independent_witness: step(rejectedAt(AT_CHECKS) || sharedFail, isSound(verdict)),
    reconciliation: step(rejectedAt(new Set(['conflict'])) || sharedFail, allPass),
  };
}
