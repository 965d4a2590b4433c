import { type Diagnosis, doctor } from '../../app/doctor.ts';
import { EXIT } from '../../support/errors.ts';
import { diagnosisText } from '../../view/diagnosis-text.ts';
import { interruptible } from '../interruption.ts';
import { environmentOptions, launchInput, launchOptions } from '../launch-options.ts';
import { type Flags, jsonOption, toggle } from '../options.ts';
import { printJson } from '../output.ts';

export const usage = '[flags]';
export const examples = [
  ['fak doctor', 'Check Node, git, the sandbox, the agents and their logins'],
  ['fak doctor --checks --live', "Also try the project's checks, and make one tiny real request"],
];
const { backend, model, upstream } = launchOptions;
export const options = {
  checks: toggle('Run the checks of fak.yaml, confined'),
  live: toggle('Make one tiny request to the real model'),
  ...jsonOption,
  backend,
  model,
  upstream,
  ...environmentOptions,
  queue: { ...launchOptions.queue, describe: 'List the workers at this Redis' },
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
