import { sendMessage } from '../../app/message.ts';
import { EXIT } from '../../support/errors.ts';
import { deliveryText } from '../../view/messages.ts';
import { inForeground, printOrResume } from '../foreground.ts';
import { type Flags, jsonOption, referenceOptions, runQuery, text } from '../options.ts';
import { printStatus } from '../output.ts';

export const usage = 'TEXT [flags]';
export const details = `
A run that is going takes the message at once, and each worker gets it after its current step. Any other run is
resumed with it, and followed to its next verdict as by \`fak run\`. TEXT may have 100,000 characters.`;
export const examples = [
  ['fak message "Keep the old API working"', 'Tell every worker that has not finished'],
  ['fak message "Use UTF-8" --assignment parser', 'Tell one worker, or answer its question'],
  ['fak message "Fix finding 1"', 'After the verdict: ask for more on top of the result'],
];
export const options = {
  run: text('RUN', 'The run that gets it'),
  assignment: text('ID', 'Whose worker gets it (default: all that have not finished)'),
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
