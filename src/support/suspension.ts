// Ctrl-Z stops this process while the clock, the agents and the checks go on. None of that may count against a run.
import { LONGEST_TIMER_MS } from './timers.ts';

const TICK_MS = 200;
/** A process cannot see itself being stopped. It can see that a tick came this late. */
const SUSPENDED_AFTER_MS = 1000;

let lastTick: number | undefined;
let awake = 0;

/** A clock in milliseconds that stands still while this process is suspended. */
export function awakeNow(): number {
  if (lastTick === undefined) setInterval(awakeNow, TICK_MS).unref();
  const now = performance.now();
  const gap = now - (lastTick ?? now);
  lastTick = now;
  if (gap < SUSPENDED_AFTER_MS) awake += gap;
  return awake;
}

export interface AwakeTimer {
  restart: () => void;
  cancel: () => void;
}

/** `setTimeout` by that clock. */
export function awakeTimeout(callback: () => void, ms: number): AwakeTimer {
  let started = awakeNow();
  const wait = (left: number): NodeJS.Timeout => setTimeout(fireIfDue, Math.min(left, LONGEST_TIMER_MS));
  let timer = wait(ms);
  function fireIfDue(): void {
    const left = started + ms - awakeNow();
    if (left > 0) timer = wait(left);
    else callback();
  }
  return { restart: () => void (started = awakeNow()), cancel: () => clearTimeout(timer) };
}

let timesContinued = 0;
let counting = false;

/**
 * Does `work` again if it failed and this process was suspended meanwhile. Nobody read its output, forwarded its ports
 * or answered its requests then, so the failure says nothing about the work.
 */
export async function retryIfSuspended<T>(work: () => Promise<T>, failed: (result: T) => boolean): Promise<T> {
  if (!counting) process.on('SIGCONT', () => timesContinued++);
  counting = true;
  const before = timesContinued;
  const result = await work();
  return timesContinued > before && failed(result) ? retryIfSuspended(work, failed) : result;
}
