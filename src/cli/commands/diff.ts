import { assertNotPruned } from '../../status/cleaned.ts';
import { unknownAssignment } from '../../status/find.ts';
import type { Status } from '../../status/schema.ts';
import { EXIT } from '../../support/errors.ts';
import { listed, printable } from '../../support/text.ts';
import { paintFor, type Tone } from '../../view/paint.ts';
import { diffBetween } from '../../workspace/git/diff.ts';
import { type Flags, jsonOption, text, toggle } from '../options.ts';
import { printJson } from '../output.ts';
import { findJournalledRun, referenceOptions } from '../run-reference.ts';

export const usage = '[RUN] [flags]';
export const examples = [
  ['fak ultracode diff', 'What the result changes'],
  ['fak ultracode diff --assignment parser', 'What one worker did, even if it was rejected'],
];
export const options = {
  assignment: text('ID', "Show this assignment's effect"),
  stat: toggle('Show only the files and how much each changed'),
  ...referenceOptions,
  ...jsonOption,
};
export const maxPositionals = 1;

function ranges({ result, assignments }: Status, id: string | undefined): [from: string, to: string][] {
  if (result && id === undefined) return [[result.base, result.commit]];
  const chosen = assignments.filter((assignment) => id === undefined || assignment.id === id);
  if (id !== undefined && chosen.length === 0) {
    const known = assignments.map((each) => each.id);
    throw unknownAssignment(id, known);
  }
  const pinned = chosen.filter(({ commit }) => commit);
  if (pinned.length === 0) process.stderr.write('Nothing was changed.\n');
  else if (id === undefined)
    process.stderr.write(
      `There is no result. This is the unproven work of ${listed(pinned.map((each) => each.id))}.\n`,
    );
  return pinned.map(({ commit }) => [`${commit}^`, `${commit}`]);
}

const TONES: Record<string, Tone> = { '+': 'good', '-': 'bad', '@@': 'busy', 'diff ': 'strong' };

/** A terminal must not obey what an agent wrote. */
function forTerminal(diff: Buffer): string {
  const paint = paintFor(process.stdout);
  return printable(diff.toString()).replace(/^(\+|-|@@|diff ).*/gm, (line, start: string) =>
    paint(TONES[start] ?? 'quiet', line),
  );
}

export async function run(flags: Flags<typeof options>, [prefix]: string[]): Promise<number> {
  const { location, repository, status } = await findJournalledRun(flags, prefix);
  const onTerminal = process.stdout.isTTY && !flags.json;
  const form = flags.stat ? ['--stat', '-M'] : ['-p', '-M', ...(onTerminal ? [] : ['--binary'])];
  const now = await status();
  const shown = ranges(now, flags.assignment);
  await assertNotPruned(repository, now, shown.flat());
  const diff = Buffer.concat(await Promise.all(shown.map(([from, to]) => diffBetween(repository, from, to, form))));
  if (flags.json) printJson({ run_id: location.id, diff: diff.toString() });
  else process.stdout.write(onTerminal ? forTerminal(diff) : diff);
  return EXIT.ok;
}
