import { compare, type Sample } from '../../app/comparison.ts';
import type { Settings } from '../../plan/settings.ts';
import { parseInteger } from '../../plan/values.ts';
import { launchRun } from '../../run/launch.ts';
import { EXIT, FakError, usageError } from '../../support/errors.ts';
import { grouped, plural } from '../../support/text.ts';
import { money } from '../../view/figures.ts';
import { comparisonText } from '../../view/operator-text.ts';
import { canRedraw } from '../../view/progress.ts';
import { superviseHere } from '../foreground.ts';
import { launchOptions } from '../launch-options.ts';
import { readLaunchRequest } from '../launch-request.ts';
import { type Flags, value } from '../options.ts';
import { printJson } from '../output.ts';

const DEFAULT_REPEATS = 3;

export const usage = '(TEXT | --task FILE) [flags]';
export const examples = [
  ['fak ultracode bench --task task.yaml --repeats 3 --max-tokens 300k', 'Six real runs; no branch is made'],
];
const { solo: _solo, branch: _branch, ...armOptions } = launchOptions;
export const options = {
  repeats: value('N', `How often each way is run (default: ${DEFAULT_REPEATS})`, (count) =>
    parseInteger(count, 1, 100),
  ),
  ...armOptions,
};
export const maxPositionals = 1;

function worstCase({ max_tokens, prices = {} }: Settings, runs: number): string {
  const dearest = Math.max(0, ...Object.values(prices).flatMap(({ input, output }) => [input, output]));
  const cost =
    dearest > 0 ? ` (${money((runs * max_tokens * dearest) / 1e6)} at your highest price, and cache reads on top)` : '';
  return `At worst this spends ${grouped(runs * max_tokens)} tokens${cost}: ${plural(runs, 'run')} with a cap of ${grouped(max_tokens)} each.\n`;
}

export async function run(flags: Flags<typeof options>, [text]: string[]): Promise<number> {
  const { repeats = DEFAULT_REPEATS } = flags;
  const request = await readLaunchRequest(flags, { text });
  if (!request.plan.resolved.dag)
    throw usageError('With one worker there is no fleet to compare. Raise --max-workers.');
  process.stderr.write(worstCase(request.settings, repeats * 2));

  const samples: Record<'single' | 'fleet', Sample[]> = { single: [], fleet: [] };
  let { base } = request.settings;
  for (let repeat = 0; repeat < repeats; repeat++) {
    // Whichever goes second finds the caches warm.
    for (const arm of repeat % 2 ? (['fleet', 'single'] as const) : (['single', 'fleet'] as const)) {
      process.stderr.write(`\n${arm}, ${repeat + 1} of ${repeats}\n`);
      const settings = { ...request.settings, base, solo: arm === 'single' };
      const { session, status } = await superviseHere((onEntry) =>
        launchRun({ ...request, settings, publishes: false, onEntry }),
      );
      base = session.journal.state.launch.base.commit;
      // The cap and the deadline are part of the contest. Any other stop says nothing about either way.
      if (status.stopped && status.stopped !== 'token_cap' && status.stopped !== 'deadline') {
        throw new FakError(`The comparison ends here, since ${status.run_id} stopped. ${status.outcome.reason}`);
      }
      if (canRedraw(process.stderr)) process.stderr.write(`${status.outcome.verdict}\n`);
      samples[arm].push({ ...status, verified: status.outcome.verdict === 'verified' });
    }
  }
  const comparison = compare(samples);
  if (flags.json) printJson(comparison);
  else process.stdout.write(`\n${comparisonText(comparison)}`);
  return EXIT.ok;
}
