import { findWave } from '../../app/find-run.ts';
import { resume } from '../../app/resume.ts';
import { inForeground, printOrResume } from '../foreground.ts';
import { correctionOptions, layerOf } from '../launch-options.ts';
import { type Flags, jsonOption, referenceOptions, runQuery, text } from '../options.ts';

export const usage = '[RUN] [flags]';
export const details = `
No finished work is paid for again. Settings stay as they were, but for those that you give. It takes a wave too.

Exit: 0 verified, 4 partial, 5 refuted, 6 unverified or stopped.`;
export const examples = [
  ['fak resume --max-tokens 1M', 'Go on after the cap, with this as the new total'],
  ['fak resume --assignment parser --message "Use the streaming API"', "Answer a worker's question"],
  ['fak resume --message "Now document it"', 'Ask for more on top of the result'],
];
export const options = {
  message: text('TEXT', "Answer a worker's question. If none is open and no --assignment is given, ask for more work"),
  assignment: text('ID', 'Whose worker gets the message'),
  ...referenceOptions,
  ...jsonOption,
  ...correctionOptions,
};
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, words: string[]): Promise<number> {
  const input = { corrections: layerOf(flags), message: flags.message, assignment: flags.assignment };
  const wave = await findWave(runQuery(flags, words));
  if (wave) return (await import('../wave.ts')).continueWave(wave, input, flags);
  return printOrResume(await inForeground((observer) => resume(runQuery(flags, words), input, observer)), flags);
}
