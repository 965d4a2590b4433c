import { health } from '../../app/stored-runs.ts';
import { EXIT } from '../../support/errors.ts';
import { type Flags, homeOption, jsonOption } from '../options.ts';
import { printJson } from '../output.ts';

export const usage = '[flags]';
export const details = `
It shows the verdicts by day, the false claims of each model, the repairs that helped, and the tokens for each
verified run.`;
export const examples = [['fak health', 'How the runs of this repository have gone']];
export const options = { ...homeOption, ...jsonOption };

export async function run(flags: Flags<typeof options>): Promise<number> {
  const figures = await health(flags.home);
  if (flags.json) printJson(figures);
  else process.stdout.write((await import('../../view/runs-text.ts')).healthText(figures));
  return EXIT.ok;
}
