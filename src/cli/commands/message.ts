import { sendMessage } from '../../app/message.ts';
import { EXIT } from '../../support/errors.ts';
import { deliveryText } from '../../view/messages.ts';
import { inForeground, printOrResume } from '../foreground.ts';
import { type Flags, jsonOption, referenceOptions, runQuery, text } from '../options.ts';
import { printStatus } from '../output.ts';

export const usage = 'TEXT [flags]';
export const examples = [
  ['fak message "Keep the old API working"', 'Tell every worker that has not finished'],
  ['fak message "Use UTF-8" --assignment parser', 'Tell one worker, or answer its question'],
  ['fak message "Fix finding 1"', 'After the verdict: ask for more on top of the result'],
];
export const options = {
  run: text('RUN', 'The run, if not the newest'),
  assignment: text('ID', 'Who gets the message'),
  ...referenceOptions,
  ...jsonOption,
};
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, [words = '']: string[]): Promise<number> {
  const query = runQuery(flags, flags.run === undefined ? [] : [flags.run]);
  const input = { text: words, assignment: flags.assignment };
  const { status, accepted } = await inForeground((observer) => sendMessage(query, input, observer));
  if (!accepted) return printOrResume(status, flags);
  if (flags.json) await printStatus(status, true);
  else process.stdout.write(deliveryText(status, accepted));
  return EXIT.ok;
}
