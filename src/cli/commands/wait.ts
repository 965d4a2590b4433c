import { parseDuration } from '../../plan/values.ts';
import { printOrResume } from '../foreground.ts';
import { type Flags, jsonOption, value } from '../options.ts';
import { findJournalledRun, referenceOptions } from '../run-reference.ts';
import { watchRun } from '../watch-run.ts';

export const usage = '[RUN] [flags]';
export const examples = [
  ['fak ultracode wait && fak ultracode apply', 'Take the result only if it is verified'],
  ['fak ultracode wait --timeout 5m --json', 'Exit 6 if it is still running by then'],
];
export const options = {
  timeout: value('DURATION', 'Stop waiting after this long; the run goes on', (text) => parseDuration(text, 0)),
  ...referenceOptions,
  ...jsonOption,
};
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, [prefix]: string[]): Promise<number> {
  const { location, status } = await findJournalledRun(flags, prefix);
  await watchRun(location, flags.timeout);
  return printOrResume(location, await status(), flags.json);
}
