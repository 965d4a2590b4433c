import { bench } from '../../app/bench.ts';
import { prepareLaunch } from '../../app/launch-request.ts';
import { parseInteger } from '../../plan/values.ts';
import { EXIT } from '../../support/errors.ts';
import { armText, comparisonText, worstCaseText } from '../../view/comparison-text.ts';
import { canRedraw } from '../../view/progress.ts';
import { inForeground } from '../foreground.ts';
import { launchInput, launchOptions } from '../launch-options.ts';
import { type Flags, value, without } from '../options.ts';
import { printJson, printNote } from '../output.ts';

const DEFAULT_REPEATS = 3;

export const usage = '(TEXT | - | --task FILE) [flags]';
export const details = `
These are real runs from one base, each with the whole cap: at worst they spend twice --repeats times --max-tokens.
With --best-of or --rival, the rivals take the fleet's place. It ends with GAIN, NO_GAIN or ABSTAIN.`;
export const examples = [
  ['fak bench --task task.yaml --repeats 3 --max-tokens 300k', 'Six real runs; no branch is made'],
  ['fak bench --task bug.md --check "npm test" --best-of 3', 'Compare three rivals with one agent'],
];
export const options = {
  repeats: value('N', `How often each way is run, 100 at most (default: ${DEFAULT_REPEATS})`, (count) =>
    parseInteger(count, 1, 100),
  ),
  ...without(launchOptions, 'solo', 'branch'),
};
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, [text]: string[]): Promise<number> {
  const { repeats = DEFAULT_REPEATS } = flags;
  const request = await prepareLaunch(await launchInput(flags, text));
  const comparison = await inForeground((observer) =>
    bench(request, repeats, {
      ...observer,
      onWorstCase: (worst) => printNote(worstCaseText(worst)),
      onRunStart: (arm, repeat) => printNote(`\n${armText(arm, request.settings.best_of)}, ${repeat} of ${repeats}`),
      // The live view leaves nothing on the screen.
      onRunEnd: ({ outcome }) => canRedraw(process.stderr) && printNote(outcome.verdict),
    }),
  );
  if (flags.json) printJson(comparison);
  else process.stdout.write(`\n${comparisonText(comparison)}`);
  return EXIT.ok;
}
