import { text } from 'node:stream/consumers';
import { superviseDetached } from '../../app/launch-detached.ts';
import { EXIT } from '../../support/errors.ts';
import { interruptible } from '../interruption.ts';

export const usage = '';
export const examples = [];
export const options = {};

/** The detached half of `--launch`, which names the run on stdin. */
export async function run(): Promise<number> {
  await interruptible(async (signal) => superviseDetached(await text(process.stdin), signal));
  return EXIT.ok;
}
