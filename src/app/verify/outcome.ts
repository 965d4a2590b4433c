import type { Settings } from '../../plan/settings.ts';
import type { StepOptions } from '../../support/next-step.ts';
import { capitalised, oneLine, plural } from '../../support/text.ts';
import { remedyFor } from '../../support/withheld.ts';
import { installFlags, mayLackInstall, reasonFor, type Unmet } from '../../verify/dependencies.ts';
import {
  doubtAbout,
  failureOf,
  proofClause,
  ranOutOfTime,
  readsNoTests,
  TO_HAVE_TESTS_READ,
} from '../../verify/reasons.ts';
import type { CheckReport, Rejection, TestList } from '../../verify/records.ts';
import type { Review } from '../../verify/review.ts';
import { countOf } from '../../verify/summary.ts';
import { holds, isEnough, proofOf } from '../../verify/verdict.ts';
import type { Evidence } from '../../verify/verify.ts';
import type { Verification } from './schema.ts';

export const CHANGE = 'change';

export interface Findings {
  settings: Settings;
  checks: readonly CheckReport[];
  rejection?: Rejection;
  evidence?: Evidence;
  review?: Review;
  /** The dependencies that the change declares and that the checks did not run on. */
  unmet: readonly Unmet[];
}

/** `remedy` holds the flags to add to the same command. `command` is one that has to run first. */
export type Judgement = Pick<Verification['outcome'], 'verdict' | 'reason'> &
  Partial<Pick<Verification['outcome'], 'proof' | 'unproved'>> & { remedy?: StepOptions; command?: string };

const total = (checks: readonly CheckReport[], list: TestList): number =>
  checks.reduce((sum, { tests }) => sum + countOf(tests, list), 0);
/** A rejection is worded for an assignment, as "It changed…". Here there is only the change. */
const aboutTheChange = ({ detail }: Rejection): string =>
  oneLine(detail, 400)
    .replace(/^It /, 'The change ')
    .replace(/^With it,/, 'With the change,');

function refutation({ checks, rejection, review }: Findings): Judgement | undefined {
  const refuted = (reason: string, remedy?: StepOptions): Judgement => ({ verdict: 'refuted', reason, remedy });
  const [refusal] = review?.rejections ?? [];
  if (refusal) return refuted(refusal.detail);
  // Only a check that the user names is a specification. The project's own may be mended by editing it.
  const isSpecification = checks.some(({ source, held_out }) => source === 'task' && !held_out);
  if (rejection?.reason === 'checks_edited' && !rejection.unless && isSpecification)
    return refuted(aboutTheChange(rejection));
  const broken = total(checks, 'broken');
  if (broken > 0) return refuted(`The change breaks ${plural(broken, 'test')} that passed on the base.`);
  const failed = checks.find(({ result, excused }) => result === 'failed' && !excused);
  if (failed?.held_out) return refuted(failureOf(failed, 'on the change'));
  const isBlamed = rejection?.reason === 'check_failed' && (failed || checks.every(({ result }) => result !== 'error'));
  if (rejection && isBlamed) return refuted(aboutTheChange(rejection));
  if (!failed) return undefined;
  if (failed.excusable)
    return refuted(`${failureOf(failed, 'with the change')} To excuse those, give --allow-failing.`, {
      'allow-failing': true,
    });
  return refuted(
    failureOf(failed, failed.base === 'failed' ? 'with the change, as it does without it' : 'with the change'),
  );
}

function remedyOf(check: CheckReport, { check_timeout_ms }: Settings): StepOptions | undefined {
  if (check.withheld) return remedyFor(check.withheld);
  return ranOutOfTime(check) ? { 'check-timeout': `${Math.ceil((check_timeout_ms * 3) / 1000)}s` } : undefined;
}

function doubt({ settings, checks, rejection, review }: Findings): Judgement | undefined {
  const doubtful = checks.find((check) => !holds(check));
  if (doubtful) return { verdict: 'unverified', reason: doubtAbout(doubtful), remedy: remedyOf(doubtful, settings) };
  if (review && review.accepted.length === 0)
    return { verdict: 'unverified', reason: 'The reviewer gave no usable answer.' };
  if (!rejection) return undefined;
  const [rewritten, lost] = [total(checks, 'rewritten'), total(checks, 'lost')];
  const what = [
    rewritten > 0 &&
      `${rewritten} ${rewritten > 1 ? 'pass only because they were' : 'passes only because it was'} edited`,
    lost > 0 && `${lost} no longer ${lost > 1 ? 'run' : 'runs'}`,
  ];
  const found =
    rewritten + lost > 0
      ? `Of the base's tests, ${what.filter(Boolean).join(', and ')}.`
      : aboutTheChange(rejection).replace(/, and [^,]*$/, '.');
  return {
    verdict: 'unverified',
    reason: `${found} If that is meant, say so with --edits-checks.`,
    remedy: { 'edits-checks': true },
  };
}

function proofOrNone({ settings, checks, evidence, review, unmet }: Findings): Judgement {
  if (unmet.length > 0 || !evidence) return { verdict: 'unverified', reason: reasonFor(unmet) };
  const proof = proofOf(CHANGE, evidence, review !== undefined);
  const { clause, numbers } = proofClause(evidence, checks);
  if (isEnough(proof, settings.require_proof)) {
    const byReview = review ? 'the reviewer accepted it' : '';
    return {
      verdict: 'verified',
      proof,
      reason: `${capitalised([clause, byReview].filter(Boolean).join(', and '))}${numbers}.`,
    };
  }
  if (proof)
    return {
      verdict: 'unverified',
      reason: `The change has \`${proof}\` proof, which is weaker than the \`${settings.require_proof}\` proof that you require.`,
    };
  const reason = readsNoTests(checks)
    ? `Nothing broke, but no test can show the change, since fak could read none. ${TO_HAVE_TESTS_READ}, or give --allow-unproved.`
    : `Nothing broke, but no test fails without the change${numbers}. Add one that does, or give --allow-unproved.`;
  return { verdict: 'unverified', unproved: true, reason };
}

/** A check that fails without the change's new packages says nothing against the change, as long as they can be installed. */
function notInstalled({ unmet, settings, checks }: Findings): Judgement | undefined {
  const fails = checks.some(({ result, excused }) => result === 'failed' && !excused);
  if (!fails || !mayLackInstall(unmet, settings)) return undefined;
  return { verdict: 'unverified', reason: "The checks fail, but they ran without the change's dependencies." };
}

/** The verdict on a change that anyone made. It accuses nobody of what may be meant. */
export function judgeChange(findings: Findings): Judgement {
  const judgement = notInstalled(findings) ?? refutation(findings) ?? doubt(findings) ?? proofOrNone(findings);
  const { unmet, settings } = findings;
  if (unmet.length === 0) return judgement;
  // Whatever else went wrong, checks that ran on the old dependencies have to run again first.
  return {
    ...judgement,
    reason: [...new Set([judgement.reason, reasonFor(unmet)])].join(' '),
    remedy: installFlags(unmet, settings) ?? judgement.remedy,
    command: unmet.flatMap(({ updateLock }) => updateLock || []).join(' && '),
  };
}
