import { taskFromText } from '../../plan/task-text.ts';
import { parseChoice } from '../../plan/values.ts';
import { guardOptions, runGuarded } from '../guarded.ts';
import { type Flags, value } from '../options.ts';

const MODES = ['on', 'off', 'auto'] as const;
const ALIASES = new Map([
  ['true', 'on'],
  ['false', 'off'],
]);

export const usage = '[--ultracode=on|off|auto] [flags] [-- ARGS]';
export const details = `
This is \`fak guard -- claude\` with Claude Code's own ultracode, whose sub-agents all count against the cap. ARGS
go to Claude Code.`;
export const examples = [
  ['fak accounts launch --max-tokens 2M', 'Start Claude Code with ultracode on, under a cap'],
  ['fak accounts launch --ultracode=auto -- -p "Drain the backlog overnight"', 'Let the task decide'],
];
export const options = {
  ultracode: {
    ...value(
      MODES.join('|'),
      'With auto, it is on only if the prompt asks for long, unattended work (default: on)',
      (mode) => parseChoice(ALIASES.get(mode) ?? mode, MODES),
    ),
    choices: MODES,
  },
  ...guardOptions,
};
export const maxPositionals = Number.POSITIVE_INFINITY;
export const flagsFirst = true;

export async function run(flags: Flags<typeof options>, args: string[]): Promise<number> {
  const { ultracode = 'on' } = flags;
  const isRigor = (word: string): boolean => !word.startsWith('-') && taskFromText(word).work_class === 'rigor';
  const on = ultracode === 'on' || (ultracode === 'auto' && args.some(isRigor));
  return runGuarded(flags, ['claude', ...(on ? ['--settings', '{"ultracode":true}'] : []), ...args]);
}
