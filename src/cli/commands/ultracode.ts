import { usageError } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import { type Flags, toggle } from '../options.ts';
import * as plan from './plan.ts';

const SELFCHECK_TASK = 'Check three independent modules in parallel and verify the result';

export { flagsFirst, usage } from './plan.ts';
export const details = `
Without --launch it starts nothing and writes nothing. Each command below can also be typed as \`fak ultracode
NAME\`.`;
export const examples = [
  ['fak run "Finish the parser" --check "npm test" --max-tokens 500k', 'Run a task to its verdict'],
  ['fak ultracode --task task.yaml --json', 'Print the plan; nothing is started or written'],
  ['fak ultracode --task task.yaml --launch', 'Start the run in the background; `fak wait` follows it'],
];
export const options = { ...plan.options, profile: { ...toggle(''), hidden: true, read: refuseProfile } };
export const maxPositionals = Infinity;

export async function run(flags: Flags<typeof options>, [word]: string[]): Promise<number> {
  if (word === 'plan') throw usageError('plan is implicit; leave the word out');
  const bare = Object.keys(flags).length === 0;
  if (word === undefined && bare) throw usageError('give a command or a task; "fak ultracode --help" shows both');
  if (word !== undefined) {
    const ways =
      'a command comes before its flags, a switch takes =true or =false, and text follows "run" or --task-text';
    throw usageError(`unexpected argument "${oneLine(word, 80)}"; ${ways}`);
  }
  const needsTask = flags.selfcheck && !flags.task && !flags['task-text']?.trim();
  return plan.run({ ...flags, ...(needsTask && { 'task-text': SELFCHECK_TASK }), profile: 'ultracode' });
}

function refuseProfile(): never {
  throw usageError('the profile is fixed to ultracode; "fak orchestration plan" takes the others');
}
