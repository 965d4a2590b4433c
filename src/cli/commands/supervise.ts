import { text } from 'node:stream/consumers';
import type { RunLocation } from '../../journal/layout.ts';
import { adoptRun } from '../../run/resume.ts';
import { superviseRun } from '../../run/supervisor.ts';
import { EXIT } from '../../support/errors.ts';
import { interruptible } from '../interruption.ts';

export const usage = '';
export const examples = [];
export const options = {};

/** The detached half of `--launch`, which names the run on stdin. */
export function run(): Promise<number> {
  return interruptible(async (signal) => {
    const named = await text(process.stdin);
    if (named) await superviseRun(await adoptRun(JSON.parse(named) as RunLocation), signal);
    return EXIT.ok;
  });
}
