const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs `work` with a signal that fires on Ctrl-C, on a request to end, or when the terminal or a pipe closes. */
export async function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const interrupt = (): void => controller.abort();
  const outputs = [process.stdout, process.stderr];
  for (const name of SIGNALS) process.on(name, interrupt);
  for (const stream of outputs) stream.on('error', interrupt);
  try {
    return await work(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, interrupt);
    for (const stream of outputs) stream.off('error', interrupt);
  }
}
