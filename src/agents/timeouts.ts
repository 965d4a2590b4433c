import { LONGEST_TIMER_MS } from '../support/timers.ts';

/** The gateway retries a failed request itself, but only the agent can ask again after a stream that broke off. */
export const STREAM_RETRIES = 10;

/** The gateway may hold a request until a quota returns. */
export const LONGEST_WAIT_MS = LONGEST_TIMER_MS;

/** Codex lets a tool call run when its hook is out of time, so not even a suspended run may get there. */
export const HOOK_TIMEOUT_S = 20 * 24 * 3600;
