// Whether results that were judged on their own bases still hold on a branch's tip. The tip is the verifier's base.

import { assignmentStates } from '../../journal/assignment-state.ts';
import type { NextStep, StepOptions } from '../../support/next-step.ts';
import { listed, oneLine } from '../../support/text.ts';
import { remedyFor } from '../../support/withheld.ts';
import { isGreen } from '../../verify/check-result.ts';
import { checkName, type DeclaredCheck, KEEP_GOING } from '../../verify/checks.ts';
import { installFlags, mayLackInstall, reasonFor, type Unmet, unmetIn } from '../../verify/dependencies.ts';
import { doubtAbout, failureOf } from '../../verify/reasons.ts';
import type { CheckReport, TestList } from '../../verify/records.ts';
import { compose, soleSubmission } from '../../verify/submission.ts';
import { testName } from '../../verify/tests/outcomes.ts';
import { decides, holds } from '../../verify/verdict.ts';
import type { Verifier } from '../../verify/verifier.ts';
import { type Evidence, verify } from '../../verify/verify.ts';
import type { Change } from '../../workspace/git/change.ts';
import type { EffectCommit, History } from '../../workspace/git/history.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import type { FinishedRun } from './finished-run.ts';

/** Something that keeps work from landing. */
export interface Fault {
  /** A worker may mend a `failure`, and can do nothing about a `doubt`. `advice` is a check of the lead's, which never decides. */
  kind: 'failure' | 'doubt' | 'advice';
  detail: string;
  tail?: string;
  /** The flags with which another `land` may get past it. */
  remedy?: StepOptions;
  /** What helps, where that is not another `land`. */
  next?: NextStep;
}

export interface Recheck {
  faults: Fault[];
  checks: CheckReport[];
  /** Only where proof was looked for, and nobody was rejected. */
  evidence?: Evidence;
}

export const namesIn = (names: readonly string[]): string => listed(names.map((name) => oneLine(name, 120)));

/** The effect that makes these changes on the tip. */
export async function effectOn(history: History, changes: readonly Change[]): Promise<EffectCommit> {
  const draft = { changes, message: 'Work to land\n', date: 0 };
  return { ...draft, commit: (await history.pin(history.base, draft)).commit };
}

/** The checks of the run, of the project and of each assignment that is in the result, as they ended there. */
export function checksOf({ state, finished }: FinishedRun): CheckReport[] {
  const accepted = assignmentStates(state).flatMap(({ kind, record }) => (kind === 'submitted' ? record.spec.id : []));
  return finished.checks.filter(({ assignment }) => assignment === null || accepted.includes(assignment));
}

export function declaredBy(runs: readonly FinishedRun[]): DeclaredCheck[] {
  const all = runs.flatMap(checksOf).filter(({ held_out }) => !held_out);
  const byKey = new Map(all.map(({ command, source }) => [`${source} ${command}`, { command, source }]));
  return [...byKey.values()].map((check) => ({ ...check, assignment: null }));
}

/** Those of a check's rewritten or lost tests that no run had on its own base, where a reviewer or the user allowed them. */
export function unapproved(runs: readonly FinishedRun[], { command, tests }: CheckReport, list: TestList): string[] {
  const earlier = runs.flatMap(checksOf).flatMap((check) => (check.command === command && check.tests) || []);
  // A list that was cut cannot say which were allowed.
  if (earlier.some(({ omitted }) => omitted[list])) return [];
  const allowed = new Set(earlier.flatMap((each) => each[list]));
  return (tests?.[list] ?? []).filter((name) => !allowed.has(name));
}

function faultOf(check: CheckReport, onto: string): Fault {
  const { command, base, result, tail, excusable, source, tests, withheld = [] } = check;
  if (!decides(check))
    return { kind: 'advice', detail: `The lead's check ${checkName(command)} fails on ${onto}.`, tail };
  if (tests?.disarmed.length) return { kind: 'failure', detail: doubtAbout(check) };
  if (result !== 'failed') return { kind: 'doubt', detail: doubtAbout(check), tail, remedy: remedyFor(withheld) };
  if (source === 'project' && base !== 'passed')
    return {
      kind: 'doubt',
      detail: `The project's check ${checkName(command)} fails on ${onto} with and without it.`,
      tail,
    };
  return {
    kind: 'failure',
    detail: failureOf(check, `with it on ${onto}`),
    tail,
    ...(excusable && { remedy: { 'allow-failing': true } }),
  };
}

function notInstalled(unmet: readonly Unmet[], { settings }: Verifier): Fault {
  return { kind: 'doubt', detail: reasonFor(unmet), remedy: installFlags(unmet, settings) };
}

/** The `fixed` and `proving` tests of these runs that do not pass on a tree. */
async function lostProof({ checks }: Verifier, tree: Snapshot, runs: readonly FinishedRun[]): Promise<Fault[]> {
  const faults: Fault[] = [];
  for (const { command, tests: names } of runs.flatMap(({ proofTests }) => proofTests)) {
    const first = await checks.result(tree, command);
    const { tests } = isGreen(first) ? first : await checks.result(tree, command, KEEP_GOING);
    const passing = tests.with('passed');
    const passingNames = new Set(passing.map(testName));
    // The branch may have renamed the test's file.
    const hasMoved = (name: string): boolean =>
      passing.some((test) => name.endsWith(`: ${test.name}`) && !tree.has(name.slice(0, -test.name.length - 2)));
    const missing = names.filter((name) => !passingNames.has(name) && !hasMoved(name));
    const detail = `Under ${checkName(command)}, ${namesIn(missing)} proved the work, and no longer passes.`;
    if (missing.length > 0) faults.push({ kind: 'failure', detail, tail: first.tail });
  }
  return faults;
}

/** Runs all the checks of these runs on the tip with this effect. Proof is looked for only `withProof`, as it stands already. */
export async function recheck(
  verifier: Verifier,
  runs: readonly [FinishedRun, ...FinishedRun[]],
  { id, effect, withProof = false }: { id: string; effect: EffectCommit; withProof?: boolean },
): Promise<Recheck> {
  const [{ onto }] = runs;
  // Each run has answered for its own edits to the checks' files.
  const submissions = [soleSubmission(id, effect, true)];
  const rejectionsOnly = !withProof && !verifier.heldOutFiles;
  const { rejections, checks, evidence } = await verify(verifier, submissions, declaredBy(runs), { rejectionsOnly });
  const tree = evidence?.result ?? (await compose(verifier.history, submissions));

  // After `--force`, what did not hold in the run need only get no worse than it is on the tip.
  const held = runs.flatMap(checksOf).filter(holds);
  const hasToHold = ({ command, held_out }: CheckReport): boolean =>
    held.some((earlier) => earlier.command === command && earlier.held_out === held_out);
  const faults = [
    ...rejections.map(
      ({ detail, tail }): Fault => ({ kind: 'failure', detail: detail.replace('the base', onto), tail }),
    ),
    ...checks.filter((check) => hasToHold(check) && !holds(check)).map((check) => faultOf(check, onto)),
  ];
  if (faults.some(({ kind }) => kind !== 'advice')) {
    const unmet = await unmetIn(verifier, tree, checks);
    return { faults: mayLackInstall(unmet, verifier.settings) ? [notInstalled(unmet, verifier)] : faults, checks };
  }

  for (const check of checks.filter(decides)) {
    const lost = unapproved(runs, check, 'lost');
    const detail = `With it, ${namesIn(lost)} of ${onto} no longer runs under ${checkName(check.command)}.`;
    if (lost.length > 0) faults.push({ kind: 'failure', detail });
  }
  faults.push(...(await lostProof(verifier, tree, runs)));
  const unmet = runs.every(({ finished }) => finished.outcome.proof) ? await unmetIn(verifier, tree, checks) : [];
  if (unmet.length > 0) faults.push(notInstalled(unmet, verifier));
  return { faults, checks, evidence };
}
