import { listRuns } from '../../status/list.ts';
import { EXIT } from '../../support/errors.ts';
import { type Flags, homeOption, jsonOption } from '../options.ts';
import { printJson } from '../output.ts';
import { openHome } from '../run-reference.ts';

export const usage = '[flags]';
export const examples = [['fak ultracode list', "This repository's runs, newest first"]];
export const options = { ...homeOption, ...jsonOption };

export async function run(flags: Flags<typeof options>): Promise<number> {
  const { home, repository } = await openHome(flags.home);
  const runs = await listRuns(home, repository);
  if (flags.json) printJson({ runs });
  else process.stdout.write((await import('../../view/runs-text.ts')).listText(runs));
  return EXIT.ok;
}
