import { accept } from '../../app/accept.ts';
import { inForeground, printOrResume } from '../foreground.ts';
import { type Flags, jsonOption, referenceOptions, runQuery, text } from '../options.ts';

export const usage = '[RUN] [flags]';
export const examples = [
  ['fak accept', 'Waive all that the status lists as waivable, and judge the work again'],
  ['fak accept --assignment parser', 'The same for one assignment'],
];
export const options = {
  assignment: text('ID', 'Whose rejection to waive'),
  ...referenceOptions,
  ...jsonOption,
};
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, words: string[]): Promise<number> {
  const input = { assignment: flags.assignment };
  return printOrResume(await inForeground((observer) => accept(runQuery(flags, words), input, observer)), flags);
}
