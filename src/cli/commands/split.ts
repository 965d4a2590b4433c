import { parse } from 'yaml';
import { prepareLaunch } from '../../app/launch-request.ts';
import { split } from '../../app/split.ts';
import { EXIT } from '../../support/errors.ts';
import { grouped } from '../../support/text.ts';
import { interruptible } from '../interruption.ts';
import { type LaunchFlags, launchInput, launchOptions } from '../launch-options.ts';
import { without } from '../options.ts';
import { printJson, printNote, printWarning } from '../output.ts';

export const usage = '(TEXT | - | --task FILE) [flags]';
export const details = `
The lead reads the repository, which costs tokens. No worker starts, and no run is kept. The task file goes to
stdout, as YAML.`;
export const examples = [
  ['fak split "Finish the parser" --check "npm test" > ../task.yaml', 'Then edit it, and run it with --task'],
];
export const options = without(launchOptions, 'best-of', 'rival', 'first');
export const maxPositionals = 1;

export async function run(flags: LaunchFlags, [text]: string[]): Promise<number> {
  const request = await prepareLaunch(await launchInput({ ...flags, 'best-of': 1 }, text));
  const onAsk = (): void => printNote('The lead is reading the repository.');
  const { taskFile, warnings, tokens } = await interruptible((signal) => split(request, signal, onAsk));
  if (flags.json) printJson(parse(taskFile));
  else process.stdout.write(taskFile);
  for (const warning of warnings) printWarning(warning);
  printNote(`That took ${grouped(tokens)} tokens. Read the checks: in a task file they are yours, and count as proof.`);
  return EXIT.ok;
}
