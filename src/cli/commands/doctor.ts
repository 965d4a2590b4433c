import { vendorNames } from '../../agents/backends.ts';
import * as doctor from '../../app/doctor.ts';
import { tryChecks } from '../../app/trial.ts';
import { reviewerOf } from '../../plan/roles.ts';
import { withInstalledBackend } from '../../run/usable-agents.ts';
import { EXIT, FakError } from '../../support/errors.ts';
import { diagnosisText } from '../../view/operator-text.ts';
import { interruptible } from '../interruption.ts';
import { environmentOptions, launchOptions } from '../launch-options.ts';
import { type LaunchRequest, readLaunchRequest } from '../launch-request.ts';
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
};

async function* checkDiagnoses(request: LaunchRequest, signal: AbortSignal): AsyncGenerator<doctor.Diagnosis> {
  const found: doctor.Diagnosis[] = [];
  const trial = await doctor.diagnose('check', async () => {
    const commands = request.settings.project_checks;
    if (commands.length === 0) throw new FakError('There are no checks in fak.yaml. `fak ultracode init` finds them.');
    found.push(...(await tryChecks(request, commands, signal)).map(doctor.diagnosisOf));
    return '';
  });
  yield* trial.state === 'ok' ? found : [trial];
}

async function* diagnoses(flags: Flags<typeof options>, signal: AbortSignal): AsyncGenerator<doctor.Diagnosis> {
  const read = (withoutConfig: boolean) => readLaunchRequest(flags, { text: 'Check the installation', withoutConfig });
  yield await doctor.diagnose('node', doctor.diagnoseNode);
  yield await doctor.diagnose('git', doctor.diagnoseGit);
  const valid = await doctor.diagnose('settings', () => read(false).then(() => 'valid'));
  yield valid;
  const request = await read(valid.state !== 'ok');
  const settings = withInstalledBackend(request.settings);
  yield await doctor.diagnose('sandbox', () => doctor.diagnoseSandbox(settings));
  for (const name of vendorNames()) {
    const needed = name === settings.backend || name === reviewerOf(settings)?.backend;
    yield await doctor.diagnose(name, () => doctor.diagnoseAgent(name, settings), needed);
  }
  if (flags.checks) yield* checkDiagnoses(request, signal);
  if (flags.live) yield await doctor.diagnose('request', () => doctor.diagnoseLive(request, signal));
}

export function run(flags: Flags<typeof options>): Promise<number> {
  return interruptible(async (signal) => {
    const all: doctor.Diagnosis[] = [];
    for await (const diagnosis of diagnoses(flags, signal)) {
      all.push(diagnosis);
      if (!flags.json) process.stdout.write(diagnosisText(diagnosis));
    }
    const ready = all.every(({ state }) => state !== 'fault');
    if (flags.json) printJson({ ready, diagnoses: all });
    else process.stdout.write(ready ? '\nReady to run.\n' : '\nMend what is marked ✗, then run `fak doctor` again.\n');
    return ready ? EXIT.ok : EXIT.failure;
  });
}
