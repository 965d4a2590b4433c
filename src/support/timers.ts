/** Node fires a timer at once when it is asked to wait longer than this, which is about 596 hours. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
