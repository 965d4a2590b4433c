import type { RunLocation } from '../journal/layout.ts';
import type { RunState } from '../journal/state.ts';
import { LiveRun } from '../status/live.ts';
import { type Observer, type Progress, senderTo } from './observer.ts';

const POLL_MS = 200;

/** Opens the observer's progress for a run. The caller passes on that run's entries, and its rivals' come by themselves. */
export async function followRun(location: RunLocation, state: RunState, observer: Observer): Promise<Progress> {
  const live = new LiveRun(location, state);
  const progress = await observer.openProgress(() => live.status(), senderTo(location));
  if (!live.hasRivals) return progress;
  live.onRivalEntry = (entry, rival) => progress.event(entry, rival);
  const catchUp = (): void => {
    try {
      live.catchUp();
    } catch {
      // Failing to show progress must not end the run.
    }
  };
  const timer = setInterval(catchUp, POLL_MS).unref();
  return {
    event(entry) {
      catchUp();
      progress.event(entry);
    },
    close() {
      clearInterval(timer);
      progress.close();
    },
  };
}
