import { prepareLaunch } from '../../app/launch-request.ts';
import { runTask } from '../../app/run.ts';
import { inForeground, printOrResume } from '../foreground.ts';
import { type LaunchFlags, launchInput, launchOptions } from '../launch-options.ts';

export const usage = '(TEXT | - | --task FILE) [flags]';
export const details = `
A lead splits the task, workers do the parts in sandboxed copies, and fak runs the checks and has the result
reviewed. Your files stay as they are: take the result with \`fak land\` or \`fak apply\`. Ctrl-C stops the run, and
\`fak resume\` goes on with it.

The default cap is too low for most real tasks, so give --max-tokens. A flag wins over the task file, then fak.yaml,
then your config (~/.config/fak/config.yaml).

Checks and a task's paths start from the repository's root, wherever you type this.

Exit: 0 verified, 4 partial, 5 refuted, 6 unverified or stopped, 7 if another run holds a lease that the task file
asks for.`;
export const examples = [
  ['fak run "Finish the parser" --check "npm test" --max-tokens 500k', 'Let the lead split a task'],
  ['fak run --task task.yaml --reviewer claude', 'Run your own assignments; Claude Code reviews'],
  ['fak run "Fix the date parser" --check "npm test" --best-of 3', 'Keep the best of three tries'],
  ['gh issue view 12 | fak run - --check "npm test"', 'Read the task from stdin'],
  ['fak run "Where can input reach a shell?" --read-only', 'Get findings with checked citations'],
];
export const options = launchOptions;
export const maxPositionals = 1;

export async function run(flags: LaunchFlags, [text]: string[]): Promise<number> {
  const request = await prepareLaunch(await launchInput(flags, text));
  return printOrResume(await inForeground((observer) => runTask(request, observer)), flags);
}
