import { salvage } from '../../run/cancel.ts';
import { readRun } from '../../status/read.ts';
import { usageError } from '../../support/errors.ts';
import { resumeHere } from '../foreground.ts';
import { correctionOptions } from '../launch-options.ts';
import { correctSettings } from '../launch-request.ts';
import { type Flags, jsonOption, text } from '../options.ts';
import { exitCodeOf, printStatus } from '../output.ts';
import { findJournalledRun, referenceOptions } from '../run-reference.ts';

export const usage = '[RUN] [flags]';
export const examples = [
  ['fak ultracode resume --max-tokens 1M', 'Go on after the cap, with this as the new total'],
  ['fak ultracode resume --assignment parser --message "Use the streaming API"', "Answer a worker's question"],
  ['fak ultracode resume --message "Now document it"', 'Ask for more on top of the result'],
];
export const options = {
  message: text('TEXT', 'An answer for a worker, or without --assignment more work'),
  assignment: text('ID', 'Who gets the message'),
  ...referenceOptions,
  ...jsonOption,
  ...correctionOptions,
};
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, [prefix]: string[]): Promise<number> {
  const { message, assignment, json } = flags;
  if ((assignment ?? message) !== undefined && !message?.trim())
    throw usageError('Say what you want with --message TEXT.');
  const { location, status } = await findJournalledRun(flags, prefix);
  const { state, integrity } = readRun(location);
  const corrected = Object.keys(correctionOptions).some((name) => name in flags);
  if (state?.ending?.type === 'finished' && integrity === 'intact' && !message && !corrected) {
    const final = await status();
    await printStatus(final, json);
    return exitCodeOf(final);
  }
  const correct = (settings: Parameters<typeof correctSettings>[0]) => correctSettings(settings, flags);
  // Workspaces are of another kind without the sandbox, so what a crash left in them is pinned first.
  if (state && !state.ending && correct(state.settings).sandbox !== state.settings.sandbox) await salvage(location);
  return resumeHere(location, { correct, message: message ? { text: message, assignment } : undefined }, json);
}
