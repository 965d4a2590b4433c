import type { Integrity } from '../journal/file.ts';
import { type RunLocation, stepFor } from '../journal/layout.ts';
import type { Outcome } from '../journal/records.ts';
import type { RunState } from '../journal/state.ts';
import type { RunStep } from '../support/next-step.ts';
import { remedyFor } from '../support/withheld.ts';
import { notObserved } from './without-journal.ts';

const SMALLEST_PROPOSED_CAP = 500_000;

/** The facts about a run that its journal's entries cannot tell. */
export interface RunCondition {
  location: RunLocation;
  integrity: Integrity;
  /** The run has not ended, and its supervisor lives. */
  running: boolean;
  /** The result's ref was moved off it. */
  resultLost: boolean;
}

export function alteredOutcome(): Outcome {
  return notObserved('The journal was altered, so nothing in it can be relied on.', { action: 'start_run' });
}

/** The cap to propose after this many tokens were not enough. */
export function higherCap(tokens: number): string {
  const doubled = Math.ceil((tokens * 2) / 100_000) * 100_000;
  return `${Math.max(SMALLEST_PROPOSED_CAP, doubled) / 1000}k`;
}

function resumeOptions({ ending, settings, spend }: RunState): RunStep['options'] {
  if (ending?.type !== 'stopped') return undefined;
  if (ending.cause === 'quota') return { 'wait-for-quota': true };
  if (ending.cause !== 'token_cap') return remedyFor(ending.withheld ?? []);
  const reached = Math.max(ending.group_cap ?? settings.max_tokens, ending.least_cap ?? 0, spend.counted());
  return { 'max-tokens': higherCap(reached) };
}

/** The recorded outcome stands only while the journal is whole and the result is where it was put. */
export function outcomeOf(state: RunState, { location, integrity, running, resultLost }: RunCondition): Outcome {
  const { ending } = state;
  // Only a resume of the whole wave can raise its cap.
  const wave = state.launch.group?.kind === 'wave' ? state.launch.group : undefined;
  const capped = ending?.type === 'stopped' && ending.group_cap !== undefined ? wave : undefined;
  const resume = stepFor({ ...location, id: capped?.id ?? location.id }, 'resume', resumeOptions(state));
  if (integrity === 'altered') return alteredOutcome();
  if (running) return notObserved('The run is still going.', stepFor(location, 'wait'));
  if (integrity === 'torn')
    return notObserved("The journal's last line is torn, so the run did not end in order.", resume);
  if (!ending) return notObserved('The supervisor died before the run ended.', resume);
  if (ending.type === 'stopped') return notObserved(ending.detail, resume);
  if (!resultLost || !ending.result) return ending.outcome;
  const { ref, commit } = ending.result;
  const reason = `${ref} no longer contains the commit that was checked.`;
  return { ...ending.outcome, verdict: 'unverified', proof: null, reason, next: { action: 'compare', commit, ref } };
}
