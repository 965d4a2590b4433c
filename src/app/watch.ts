import { assignmentStates, hasQuestion } from '../journal/assignment-state.ts';
import type { RunLocation } from '../journal/layout.ts';
import { wasCleaned } from '../status/cleaned.ts';
import { openQuestions } from '../status/questions.ts';
import type { AssignmentStatus, Status } from '../status/schema.ts';
import { RunWatcher } from '../status/watch.ts';
import { awakeTimeout } from '../support/suspension.ts';
import type { Withheld } from '../support/withheld.ts';
import { followRun } from './follow-run.ts';
import type { Observer } from './observer.ts';

/** Follows another process's run until it ends. The observer's signal and the time-out end only the watching. */
export async function watchRun(location: RunLocation, observer: Observer, timeoutMs?: number): Promise<void> {
  const watcher = new RunWatcher(location);
  const { state } = watcher;
  if (!state || !watcher.running) return;
  const progress = await followRun(location, state, observer);
  progress.event(state.launch);
  // A question that was asked before the watching began still waits.
  for (const { record } of assignmentStates(state).filter(hasQuestion)) {
    const turn = record.attempts.at(-1)?.turn;
    if (turn) progress.event(turn);
  }
  const timedOut = new AbortController();
  const timer = timeoutMs === undefined ? undefined : awakeTimeout(() => timedOut.abort(), timeoutMs);
  try {
    await watcher.untilEnded((entry) => progress.event(entry), AbortSignal.any([observer.signal, timedOut.signal]));
  } finally {
    timer?.cancel();
    progress.close();
  }
}

/** What the user could give to let an ended run go on: a higher cap, something that its checks need, or answers to questions. */
export function neededFromUser(status: Status): {
  higherCap: boolean;
  withheld: Withheld[];
  questions: AssignmentStatus[];
} {
  // What has stopped a landing is mended with a flag of `land`.
  const canResume = status.state !== 'running' && !wasCleaned(status) && !(status.stopped && status.landing);
  return {
    higherCap: canResume && status.stopped === 'token_cap',
    withheld: canResume ? (status.withheld ?? []) : [],
    questions: canResume && !status.stopped ? openQuestions(status) : [],
  };
}
