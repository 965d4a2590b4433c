import { list } from '../../app/stored-runs.ts';
import { EXIT } from '../../support/errors.ts';
import { type Flags, homeOption, jsonOption } from '../options.ts';
import { printJson } from '../output.ts';

export const usage = '[flags]';
export const details = `
A wave is one row. Any command that takes RUN takes an id from this list, or its start.`;
export const examples = [['fak list', "This repository's runs, newest first"]];
export const options = { ...homeOption, ...jsonOption };

export async function run(flags: Flags<typeof options>): Promise<number> {
  const stored = await list(flags.home);
  if (flags.json) printJson(stored);
  else process.stdout.write((await import('../../view/runs-text.ts')).listText(stored));
  return EXIT.ok;
}
