import { clean } from '../../run/clean.ts';
import { EXIT } from '../../support/errors.ts';
import { cleaningText } from '../../view/cleaning-text.ts';
import { type Flags, homeOption, jsonOption, toggle } from '../options.ts';
import { printJson } from '../output.ts';
import { openHome } from '../run-reference.ts';

export const usage = '[flags]';
export const examples = [
  ['fak ultracode clean', 'Free the space of finished runs whose result you have taken'],
  ['fak ultracode clean --all', 'Also give up stopped runs and results that you never took; branches stay'],
];
export const options = {
  all: toggle('Keep only the runs that are running'),
  ...homeOption,
  ...jsonOption,
};

export async function run(flags: Flags<typeof options>): Promise<number> {
  const { home, repository } = await openHome(flags.home);
  const cleaning = await clean(home, repository, flags.all ?? false);
  if (flags.json) printJson(cleaning);
  else process.stdout.write(cleaningText(cleaning));
  return EXIT.ok;
}
