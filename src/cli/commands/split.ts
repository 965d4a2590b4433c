import { parse } from 'yaml';
import { inTrialRun } from '../../app/trial.ts';
import { formatTaskFile } from '../../plan/task-file.ts';
import { assign } from '../../run/split.ts';
import { EXIT, usageError } from '../../support/errors.ts';
import { grouped, printable } from '../../support/text.ts';
import { interruptible } from '../interruption.ts';
import { type LaunchFlags, launchOptions } from '../launch-options.ts';
import { readLaunchRequest } from '../launch-request.ts';
import { printJson } from '../output.ts';

export const usage = 'TEXT [flags]';
export const examples = [
  ['fak ultracode split "Finish the parser" --check "npm test" > ../task.yaml', 'Then edit it, and run it with --task'],
];
export const options = launchOptions;
export const maxPositionals = 1;

export async function run(flags: LaunchFlags, [text]: string[]): Promise<number> {
  const request = await readLaunchRequest(flags, { text });
  if (request.settings.backend === 'command')
    throw usageError('The command backend has no lead to ask. Use --backend codex or claude.');
  const task = { ...request.task, assignments: undefined };
  const say = (line: string): boolean => process.stderr.write(`${printable(line)}\n`);
  const { assignments, warnings, spend } = await interruptible((signal) =>
    inTrialRun({ ...request, task, settings: { ...request.settings, review: false } }, signal, async (trial) => {
      say('The lead is reading the repository.');
      await assign(trial);
      return trial.state;
    }),
  );
  const file = await formatTaskFile(
    { ...task, assignments: [...assignments.values()].map(({ spec }) => spec) },
    request.settings.task_checks,
  );
  if (flags.json) printJson(parse(file));
  else process.stdout.write(file);
  for (const { message } of warnings.filter(({ code }) => code === 'went_solo')) say(`warning: ${message}`);
  say(
    `That took ${grouped(spend.counted())} tokens. Read the checks: in a task file they are yours, and count as proof.`,
  );
  return EXIT.ok;
}
