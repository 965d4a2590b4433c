import type { RunLocation } from '../journal/layout.ts';
import { runningStatus } from '../status/projection.ts';
import { RunWatcher } from '../status/watch.ts';
import { LONGEST_TIMER_MS } from '../support/timers.ts';
import { openProgress } from '../view/progress.ts';
import { interruptible } from './interruption.ts';

/** Shows the progress of another process's run until it ends. Ctrl-C and the time-out end only the watching. */
export async function watchRun(location: RunLocation, timeoutMs?: number): Promise<void> {
  const watcher = new RunWatcher(location);
  const { state } = watcher;
  if (!state || !watcher.running) return;
  const progress = await openProgress(process.stderr, () => runningStatus(location, state));
  progress.event(state.launch);
  const timedOut = new AbortController();
  // Node 20 may collect an `AbortSignal.timeout` that only `AbortSignal.any` refers to, and then it never fires.
  const timer =
    timeoutMs === undefined ? undefined : setTimeout(() => timedOut.abort(), Math.min(timeoutMs, LONGEST_TIMER_MS));
  try {
    await interruptible((interrupted) =>
      watcher.untilEnded((entry) => progress.event(entry), AbortSignal.any([interrupted, timedOut.signal])),
    );
  } finally {
    clearTimeout(timer);
    progress.close();
  }
}
