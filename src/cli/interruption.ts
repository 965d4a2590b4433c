import { closeSync, fstatSync } from 'node:fs';

const outputs = [process.stdout, process.stderr];
// Under `nohup` the output is no terminal. Node undoes the way in which `nohup` has SIGHUP ignored, so it is redone here.
const onTerminal = outputs.some(({ isTTY }) => isTTY);
const SIGNALS = ['SIGINT', 'SIGTERM', ...(onTerminal ? ['SIGHUP'] : [])];
const ignore = (): void => {};

/** At exit Node restores the modes of a terminal that is still open, and aborts if that terminal has gone. */
function closeTerminalAtExit(): void {
  process.once('exit', () => {
    for (const fd of [0, 1, 2]) if (fstatSync(fd).isCharacterDevice()) closeSync(fd);
  });
}

/** Runs `work` with a signal that fires on Ctrl-C, on a request to end, or when its output's terminal or pipe closes. */
export async function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const interrupt = (): void => controller.abort();
  for (const name of SIGNALS) process.on(name, interrupt);
  for (const stream of outputs) stream.on('error', interrupt);
  // This listener stays, so that the result is still printed.
  if (!onTerminal) process.off('SIGHUP', ignore).on('SIGHUP', ignore);
  process.once('SIGHUP', closeTerminalAtExit);
  try {
    return await work(controller.signal);
  } finally {
    process.off('SIGHUP', closeTerminalAtExit);
    for (const name of SIGNALS) process.off(name, interrupt);
    for (const stream of outputs) stream.off('error', interrupt);
  }
}
