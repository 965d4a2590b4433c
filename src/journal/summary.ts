import { totalUsage } from '../gateway/spend.ts';
import { oneLine } from '../support/text.ts';
import type { Attempt } from './assignment-record.ts';
import { assignmentStates } from './assignment-state.ts';
import type { RunSummary } from './records.ts';
import type { RunState } from './state.ts';

/** The model that really ran, as the gateway saw it. */
export function modelOf(state: RunState, { assignment, attempt }: Attempt): string | undefined {
  return state.spend.rows({ assignment, attempt })[0]?.model;
}

export function summarise(state: RunState, finished: boolean): RunSummary {
  const all = assignmentStates(state);
  const accepted = new Set(all.flatMap((each) => (finished && each.kind === 'submitted' ? [each.attempt] : [])));
  return {
    task: oneLine(state.launch.task.text || state.launch.task.id, 120),
    launched_at: new Date(state.launch.at).toISOString(),
    wall_ms: state.elapsedMs(),
    counted_tokens: state.spend.counted(),
    cached_input_tokens: totalUsage(state.spend.rows()).cached,
    attempts: [...state.assignments.values()]
      .flatMap(({ attempts }) => attempts)
      .map((attempt) => ({
        assignment: attempt.assignment,
        model: modelOf(state, attempt) ?? attempt.backend,
        cause: attempt.cause,
        claimed_done: attempt.turn?.claim?.status === 'done',
        ending: accepted.has(attempt) ? 'accepted' : (attempt.rejection?.reason ?? 'open'),
      })),
    rejections: all.flatMap((each) => (each.kind === 'rejected' ? [each.rejection.reason] : [])),
    rivals: state.launch.rivals,
    standing: finished && state.choice ? state.launch.rivals?.[state.choice.rival - 1] : undefined,
  };
}
