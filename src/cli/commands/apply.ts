import { apply } from '../../app/apply.ts';
import { EXIT } from '../../support/errors.ts';
import { listed, oneLine, plural } from '../../support/text.ts';
import { type Flags, jsonOption, referenceOptions, runQuery, toggle } from '../options.ts';
import { printJson } from '../output.ts';

export const usage = '[RUN] [flags]';
export const details = `
It changes all the files or none, and stages and commits nothing. It runs no check: to have the result checked on
your branch as it is now, use \`fak land\`.`;
export const examples = [['fak apply', 'Lay the result on your working tree, uncommitted']];
export const options = {
  force: toggle('Apply a result that is not verified or partial'),
  ...referenceOptions,
  ...jsonOption,
};
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, words: string[]): Promise<number> {
  const result = await apply(runQuery(flags, words), { force: flags.force });
  const files = `${plural(result.applied.length, 'file')}: ${oneLine(listed(result.applied, 10), 600)}`;
  if (flags.json) printJson(result);
  else if (result.already) process.stdout.write('Your working tree already holds this result.\n');
  else process.stdout.write(`Applied the ${result.verdict} result to ${files}\nNothing is staged or committed.\n`);
  return EXIT.ok;
}
