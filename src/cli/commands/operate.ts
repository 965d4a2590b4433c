import { once } from 'node:events';
import { type DetachedCall, type DetachedReport, operate } from '../../app/detached.ts';
import { EXIT } from '../../support/errors.ts';
import { interruptible } from '../interruption.ts';

export const usage = '';
export const examples = [];
export const options = {};

/** Whoever started this process may have gone, which is no fault. */
const report = (message: DetachedReport): Promise<unknown> =>
  new Promise((sent) => process.send?.(message, undefined, undefined, sent));

/** The process in which `fak mcp` and `fak ui` have a run supervised. */
export async function run(): Promise<number> {
  const [call] = (await once(process, 'message')) as [DetachedCall];
  await report(await interruptible((signal) => operate(call, signal, (started) => void report(started))));
  if (process.connected) process.disconnect();
  return EXIT.ok;
}
