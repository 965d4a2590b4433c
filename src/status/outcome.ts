import type { Integrity } from '../journal/chained-file.ts';
import type { Entry } from '../journal/events.ts';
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

function resumeOptions({ settings, spend }: RunState, stop: Entry<'stopped'>): RunStep['options'] {
  if (stop.cause === 'quota') return { 'wait-for-quota': true };
  if (stop.cause !== 'token_cap') return remedyFor(stop.withheld ?? []);
  const reached = Math.max(stop.group_cap ?? settings.max_tokens, stop.least_cap ?? 0, spend.counted());
  return { 'max-tokens': higherCap(reached) };
}

/** The resume that gets past a stop. Only one of the whole wave can raise the wave's cap. */
export function stepAfterStop(location: RunLocation, state: RunState, stop: Entry<'stopped'>): RunStep {
  const capped = stop.group_cap !== undefined && state.launch.group?.kind === 'wave' ? state.launch.group : undefined;
  return stepFor({ ...location, id: capped?.id ?? location.id }, 'resume', resumeOptions(state, stop));
}

/** The recorded outcome stands only while the journal is whole and the result is where it was put. */
export function outcomeOf(state: RunState, { location, integrity, running, resultLost }: RunCondition): Outcome {
  const { ending } = state;
  const resume = ending?.type === 'stopped' ? stepAfterStop(location, state, ending) : stepFor(location, 'resume');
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
