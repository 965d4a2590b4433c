import { diff } from '../../app/diff.ts';
import { EXIT } from '../../support/errors.ts';
import { printable } from '../../support/text.ts';
import { paintFor, type Tone } from '../../view/paint.ts';
import { type Flags, jsonOption, referenceOptions, runQuery, text, toggle } from '../options.ts';
import { printJson, printNote } from '../output.ts';

export const usage = '[RUN] [flags]';
export const details = `
It prints the result as a patch that \`git apply\` takes. A run with no result shows the unproven work of its
assignments.`;
export const examples = [
  ['fak diff', 'What the result changes'],
  ['fak diff --assignment parser', 'What one worker did, even if it was rejected'],
];
export const options = {
  assignment: text('ID', "Show only this assignment's work, even if it was rejected"),
  stat: toggle('Show only the files and how much each changed'),
  ...referenceOptions,
  ...jsonOption,
};
export const maxPositionals = 1;

const TONES: Record<string, Tone> = { '+': 'good', '-': 'bad', '@@': 'busy', 'diff ': 'strong' };

/** A terminal must not obey what an agent wrote. */
function forTerminal(patch: Buffer): string {
  const paint = paintFor(process.stdout);
  return printable(patch.toString()).replace(/^(\+|-|@@|diff ).*/gm, (line, start: string) =>
    paint(TONES[start] ?? 'quiet', line),
  );
}

export async function run(flags: Flags<typeof options>, words: string[]): Promise<number> {
  const onTerminal = process.stdout.isTTY && !flags.json;
  const patchForm = onTerminal ? 'text' : 'binary';
  const shown = await diff(runQuery(flags, words), flags.stat ? 'stat' : patchForm, flags.assignment);
  for (const note of shown.notes) printNote(note);
  if (flags.json) printJson({ run_id: shown.run_id, diff: shown.diff.toString() });
  else process.stdout.write(onTerminal ? forTerminal(shown.diff) : shown.diff);
  return EXIT.ok;
}
