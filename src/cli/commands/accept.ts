import { accept } from '../../app/accept.ts';
import { inForeground, printOrResume } from '../foreground.ts';
import { type Flags, jsonOption, referenceOptions, runQuery, text } from '../options.ts';

export const usage = '[RUN] [flags]';
export const details = `
It waives edits to tests (checks_edited), a missing file (missing_artifact), a change outside the lease
(outside_lease) or the reviewer's refusal (review_rejected). \`fak status\` shows exactly what would be waived. A
failing check cannot be waived, and a waiver is no proof.

Exit: 0 verified, 4 partial, 5 refuted, 6 unverified or stopped.`;
export const examples = [
  ['fak accept', 'Waive all that the status lists as waivable, and judge the work again'],
  ['fak accept --assignment parser', 'The same for one assignment'],
];
export const options = {
  assignment: text('ID', 'Whose rejection to waive (default: all that can be waived)'),
  ...referenceOptions,
  ...jsonOption,
};
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, words: string[]): Promise<number> {
  const input = { assignment: flags.assignment };
  return printOrResume(await inForeground((observer) => accept(runQuery(flags, words), input, observer)), flags);
}
