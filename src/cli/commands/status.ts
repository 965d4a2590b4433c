import { EXIT } from '../../support/errors.ts';
import { type Flags, jsonOption, toggle } from '../options.ts';
import { printStatus } from '../output.ts';
import { findStatus, referenceOptions } from '../run-reference.ts';

export const usage = '[RUN] [flags]';
export const examples = [
  ['fak ultracode status', 'The newest run from this working tree'],
  ['fak ultracode status 3f9a --json', 'A run by the start of its id, for a script'],
];
export const options = { watch: toggle('Follow the run until it ends'), ...referenceOptions, ...jsonOption };
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, [prefix]: string[]): Promise<number> {
  const { location, status } = await findStatus(flags, prefix);
  if (flags.watch && location) await (await import('../watch-run.ts')).watchRun(location);
  await printStatus(await status(), flags.json);
  return EXIT.ok;
}
