import { clean } from '../../app/stored-runs.ts';
import { EXIT } from '../../support/errors.ts';
import { cleaningText } from '../../view/cleaning-text.ts';
import { type Flags, homeOption, jsonOption, toggle } from '../options.ts';
import { printJson } from '../output.ts';

export const usage = '[flags]';
export const details = `
It keeps each run that is going, is stopped, waits for an answer or has a result that you never took. Branches and
journals always stay. A cleaned run cannot be resumed.`;
export const examples = [
  ['fak clean', 'Free the space of finished runs whose result you have taken'],
  ['fak clean --all', 'Also give up stopped runs and results that you never took; branches stay'],
];
export const options = {
  all: toggle('Also clean stopped runs, and results that you never took'),
  ...homeOption,
  ...jsonOption,
};

export async function run(flags: Flags<typeof options>): Promise<number> {
  const cleaning = await clean(flags.home, { all: flags.all });
  if (flags.json) printJson(cleaning);
  else process.stdout.write(cleaningText(cleaning));
  return EXIT.ok;
}
