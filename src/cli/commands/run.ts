import { launchRun } from '../../run/launch.ts';
import { followToVerdict } from '../foreground.ts';
import { type LaunchFlags, launchOptions } from '../launch-options.ts';
import { readLaunchRequest } from '../launch-request.ts';

export const usage = '(TEXT | --task FILE) [flags]';
export const examples = [
  ['fak ultracode run "Finish the parser" --check "npm test" --max-tokens 500k', 'Let the lead split a task'],
  ['fak ultracode run --task task.yaml --reviewer claude', 'Run your own assignments; Claude Code reviews'],
  ['fak ultracode run "Where can input reach a shell?" --read-only', 'Get findings with checked citations'],
];
export const options = launchOptions;
export const maxPositionals = 1;

export async function run(flags: LaunchFlags, [text]: string[]): Promise<number> {
  const request = await readLaunchRequest(flags, { text });
  return followToVerdict((onEntry) => launchRun({ ...request, onEntry }), flags.json);
}
