/** Codex fails a call after five minutes, and Claude Code moves on after two, so every tool answers sooner. */
export const LONGEST_CALL_SECONDS = 110;
/** Leaves a tool the time to say how far the work has come. */
export const LONGEST_WAIT_SECONDS = 100;

/** What `work` gives, or undefined if it takes longer. It goes on either way. */
export async function within<T>(seconds: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), seconds * 1000);
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
