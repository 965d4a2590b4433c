/** The gateway retries a failed request itself, but only the agent can ask again after a stream that broke off. */
export const STREAM_RETRIES = 10;

/** The gateway may hold a request until a quota returns. This is the longest delay that a timer takes. */
export const LONGEST_WAIT_MS = 2 ** 31 - 1;

/** Codex lets a tool call run when its hook is out of time, so a busy machine must not get there. */
export const HOOK_TIMEOUT_S = 600;
