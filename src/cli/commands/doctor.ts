import { type Diagnosis, doctor } from '../../app/doctor.ts';
import { EXIT } from '../../support/errors.ts';
import { diagnosisText } from '../../view/diagnosis-text.ts';
import { interruptible } from '../interruption.ts';
import { environmentOptions, launchInput, launchOptions } from '../launch-options.ts';
import { describedAs, type Flags, jsonOption, toggle } from '../options.ts';
import { printJson } from '../output.ts';

export const usage = '[flags]';
export const details = `
Exit: 0 if a run can work here, else 1.`;
export const examples = [
  ['fak doctor', 'Check Node, git, the sandbox, the agents and their logins'],
  ['fak doctor --checks --live', "Also try the project's checks, and make one small real request"],
];
const { backend, model, upstream } = launchOptions;
export const options = {
  checks: toggle('Also run the checks of fak.yaml in the sandbox'),
  live: toggle('Also make one small request, to see that the provider takes your login. It costs tokens'),
  ...jsonOption,
  backend,
  model,
  upstream,
  ...environmentOptions,
  queue: describedAs(launchOptions.queue, 'List the workers at this Redis'),
};

export function run(flags: Flags<typeof options>): Promise<number> {
  return interruptible(async (signal) => {
    const input = await launchInput(flags);
    const all: Diagnosis[] = [];
    for await (const diagnosis of doctor(input, { checks: flags.checks, live: flags.live, signal })) {
      all.push(diagnosis);
      if (!flags.json) process.stdout.write(diagnosisText(diagnosis));
    }
    const ready = all.every(({ state }) => state !== 'fault');
    if (flags.json) printJson({ ready, diagnoses: all });
    else process.stdout.write(ready ? '\nReady to run.\n' : '\nMend what is marked ✗, then run `fak doctor` again.\n');
    return ready ? EXIT.ok : EXIT.failure;
  });
}
