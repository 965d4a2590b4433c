import { cancelRun } from '../../run/cancel.ts';
import { EXIT } from '../../support/errors.ts';
import { type Flags, jsonOption } from '../options.ts';
import { printStatus } from '../output.ts';
import { findJournalledRun, referenceOptions } from '../run-reference.ts';

export const usage = '[RUN] [flags]';
export const examples = [['fak ultracode cancel', 'Stop the newest run; `resume` goes on from there']];
export const options = { ...referenceOptions, ...jsonOption };
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, [prefix]: string[]): Promise<number> {
  const { location, repository, status } = await findJournalledRun(flags, prefix);
  await cancelRun(location, repository);
  await printStatus(await status(), flags.json);
  return EXIT.ok;
}
