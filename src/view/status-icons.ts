import type { Outcome } from '../journal/records.ts';
import type { AssignmentStatus } from '../status/schema.ts';
import type { CheckState, Verdict } from '../verify/records.ts';
import type { Tone } from './paint.ts';

/** A state's sign and colour. The sign alone tells states apart. */
interface Mark {
  sign: string;
  tone: Tone;
}

type ShownState = AssignmentStatus['state'] | 'handed in';

const STATE_MARKS: Record<ShownState, Mark> = {
  accepted: { sign: '✓', tone: 'good' },
  'handed in': { sign: '○', tone: 'busy' },
  rejected: { sign: '✗', tone: 'bad' },
  working: { sign: '●', tone: 'busy' },
  stopped: { sign: '■', tone: 'warn' },
  queued: { sign: '·', tone: 'quiet' },
};

export const VERDICT_MARKS: Record<Verdict, Mark> = {
  verified: { sign: '✓', tone: 'good' },
  partial: { sign: '◐', tone: 'warn' },
  refuted: { sign: '✗', tone: 'bad' },
  unverified: { sign: '?', tone: 'warn' },
};

const CHECK_MARKS: Record<CheckState, Mark> = {
  passed: { sign: '✓', tone: 'good' },
  failed: { sign: '✗', tone: 'bad' },
  error: { sign: '!', tone: 'warn' },
  flaky: { sign: '~', tone: 'warn' },
};

/** While a run goes on, `accepted` means only that nothing has spoken against the work so far. That earns no tick. */
export function shownState({ state, action }: AssignmentStatus): ShownState {
  return state === 'accepted' && action !== null ? 'handed in' : state;
}

export function stateMark(assignment: AssignmentStatus): Mark {
  const state = shownState(assignment);
  return state === 'accepted' && !assignment.proof ? VERDICT_MARKS.unverified : STATE_MARKS[state];
}

export function checkMark(state: CheckState | null): Mark & { word: string } {
  return state ? { ...CHECK_MARKS[state], word: state } : { sign: '·', tone: 'quiet', word: 'not run' };
}

/** Where an assignment stands, with its proof or its reason. */
export function standing(assignment: AssignmentStatus): string {
  const { proof, reason } = assignment;
  const state = shownState(assignment);
  if (state === 'accepted') return proof ? `accepted, proved by ${proof}` : 'accepted, without proof';
  return state === 'rejected' && reason ? `rejected: ${reason}` : state;
}

/** `2 accepted, 1 rejected`. */
export function tally(assignments: readonly AssignmentStatus[]): string {
  return Object.keys(STATE_MARKS)
    .map((state) => ({ state, count: assignments.filter((assignment) => shownState(assignment) === state).length }))
    .filter(({ count }) => count > 0)
    .map(({ state, count }) => `${count} ${state}`)
    .join(', ');
}

/** The three stages of an outcome, in words. */
export function stages(outcome: Outcome): (Mark & { words: string })[] {
  const names = {
    effect_readback: 'effects read back',
    independent_witness: 'independent witness',
    reconciliation: 'reconciliation',
  } as const;
  return (Object.keys(names) as (keyof typeof names)[]).map((stage) => {
    const state = outcome[stage];
    const mark = checkMark(state === 'not_observed' ? null : state);
    return { ...mark, words: state === 'passed' ? names[stage] : `${names[stage]}: ${state.replace('_', ' ')}` };
  });
}
