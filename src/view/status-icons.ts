import type { Outcome } from '../journal/records.ts';
import { isAsking } from '../status/questions.ts';
import type { AssignmentStatus } from '../status/schema.ts';
import type { CheckReport, CheckState, Verdict } from '../verify/records.ts';
import type { Tone } from './paint.ts';

/** A state's sign and colour. The sign alone tells states apart. */
export interface Icon {
  sign: string;
  tone: Tone;
}

type ShownState = AssignmentStatus['state'] | 'handed in' | 'asking';

export const STATE_ICONS: Record<ShownState, Icon> = {
  accepted: { sign: '✓', tone: 'good' },
  'handed in': { sign: '○', tone: 'busy' },
  asking: { sign: '?', tone: 'warn' },
  rejected: { sign: '✗', tone: 'bad' },
  working: { sign: '●', tone: 'busy' },
  stopped: { sign: '■', tone: 'warn' },
  queued: { sign: '·', tone: 'quiet' },
};

export const VERDICT_ICONS: Record<Verdict, Icon> = {
  verified: { sign: '✓', tone: 'good' },
  partial: { sign: '◐', tone: 'warn' },
  refuted: { sign: '✗', tone: 'bad' },
  unverified: { sign: '?', tone: 'warn' },
};

const CHECK_ICONS: Record<CheckState, Icon> = {
  passed: { sign: '✓', tone: 'good' },
  failed: { sign: '✗', tone: 'bad' },
  error: { sign: '!', tone: 'warn' },
  flaky: { sign: '~', tone: 'warn' },
};

/** While a run goes on, `accepted` only means that the work is not rejected yet, so it gets no tick. */
export function shownState(assignment: AssignmentStatus): ShownState {
  const { state, action } = assignment;
  if (isAsking(assignment)) return 'asking';
  return state === 'accepted' && action !== null ? 'handed in' : state;
}

export function assignmentIcon(assignment: AssignmentStatus): Icon {
  const state = shownState(assignment);
  return state === 'accepted' && !assignment.proof ? VERDICT_ICONS.unverified : STATE_ICONS[state];
}

export function checkIcon(state: CheckState | null): Icon & { word: string } {
  return state ? { ...CHECK_ICONS[state], word: state } : { ...STATE_ICONS.queued, word: 'not run' };
}

/** A check on the result. What counts is whether it holds, which its exit code alone does not say. */
export function resultIcon({ result, excused, tests }: CheckReport): Icon & { word: string } {
  if (tests?.disarmed.length) return { ...checkIcon(result), ...VERDICT_ICONS.unverified };
  return excused ? { ...CHECK_ICONS.passed, word: 'excused' } : checkIcon(result);
}

/** An assignment's state, with its proof or its reason. */
export function stateText(assignment: AssignmentStatus): string {
  const { proof, reason } = assignment;
  const state = shownState(assignment);
  if (state === 'accepted') return proof ? `accepted, proved by ${proof}` : 'accepted, without proof';
  return state === 'rejected' && reason ? `rejected: ${reason}` : state;
}

/** `2 accepted, 1 rejected`. */
export function stateCounts(assignments: readonly AssignmentStatus[]): string {
  return Object.keys(STATE_ICONS)
    .map((state) => ({ state, count: assignments.filter((assignment) => shownState(assignment) === state).length }))
    .filter(({ count }) => count > 0)
    .map(({ state, count }) => `${count} ${state}`)
    .join(', ');
}

/** The three steps of an outcome, in words. */
export function outcomeSteps(outcome: Outcome): (Icon & { words: string })[] {
  const names = {
    effect_readback: 'changes read from git',
    independent_witness: 'checks and review',
    reconciliation: 'all the work together',
  } as const;
  return (Object.keys(names) as (keyof typeof names)[]).map((step) => {
    const state = outcome[step];
    const icon = checkIcon(state === 'not_observed' ? null : state);
    return { ...icon, words: state === 'passed' ? names[step] : `${names[step]}: ${state.replace('_', ' ')}` };
  });
}
