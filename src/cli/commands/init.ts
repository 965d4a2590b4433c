import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { diagnosisOf } from '../../app/doctor.ts';
import { projectFileText, propose, REALISTIC_CAP, saveCap } from '../../app/init.ts';
import { guessCommands } from '../../app/project-commands.ts';
import { readUserConfig, userConfigPath } from '../../plan/settings-files.ts';
import { EXIT, FakError } from '../../support/errors.ts';
import { grouped, printable } from '../../support/text.ts';
import { diagnosisText } from '../../view/operator-text.ts';
import { canAsk } from '../../view/progress.ts';
import { confirm } from '../../view/prompts.ts';
import { findRepository } from '../../workspace/git/repository.ts';
import { interruptible } from '../interruption.ts';
import { environmentOptions, launchOptions } from '../launch-options.ts';
import { readLaunchRequest } from '../launch-request.ts';
import { type Flags, toggle } from '../options.ts';

export const usage = '[flags]';
export const examples = [
  ['fak ultracode init', "Find the project's tests, try them, and write fak.yaml"],
  ['fak ultracode init --check "make ci" --setup "make deps" --network setup', 'Try your own commands'],
];
export const options = {
  check: { ...launchOptions.check, group: undefined },
  force: toggle('Replace an existing fak.yaml'),
  ...environmentOptions,
};

const say = (line: string): boolean => process.stdout.write(`${printable(line)}\n`);

async function offerCap(preset: number): Promise<void> {
  if ((await readUserConfig()).max_tokens !== undefined) return;
  const path = userConfigPath();
  say(`\nRuns stop at ${grouped(preset)} tokens unless you say otherwise.\nOne real task often takes 100,000 or more.`);
  if (!canAsk()) say(`To raise that for good, put \`max_tokens: ${REALISTIC_CAP}\` in ${path}.`);
  else if (await confirm(`Put max_tokens: ${REALISTIC_CAP} in ${path}?`)) saveCap(path, REALISTIC_CAP);
}

export async function run(flags: Flags<typeof options>): Promise<number> {
  const { root } = await findRepository();
  const path = join(root, 'fak.yaml');
  if (existsSync(path) && !flags.force) {
    throw new FakError('fak.yaml is already there. Try it with `fak doctor --checks`, or replace it with --force.');
  }
  const guesses = flags.check?.map((check) => ({ check, setups: [], install: undefined })) ?? guessCommands(root);
  if (guesses.length === 0)
    throw new FakError('No test command was found. Name yours: fak ultracode init --check "COMMAND"');

  const request = await readLaunchRequest(flags, { text: 'Try the checks', withoutProjectFile: true });
  const announce = (setup?: string) =>
    say(`Trying ${guesses.map(({ check }) => check).join(', ')}${setup ? ` after ${setup}` : ''}, confined.`);
  const { setup, tried } = await interruptible((signal) => propose(request, guesses, signal, announce));
  for (const each of tried) process.stdout.write(diagnosisText(diagnosisOf(each)));

  const install = guesses.find((guess, at) => guess.install && !setup && tried[at]?.state !== 'passed')?.install;
  if (install)
    throw new FakError(`The dependencies are not installed. Run \`${install}\` and try again, or add --network setup.`);
  const checks = tried.filter(({ state }) => state !== 'error').map(({ command }) => command);
  if (checks.length === 0)
    throw new FakError('No check can run, so fak.yaml was not written. Name one that does with --check.');
  writeFileSync(path, projectFileText(checks, setup));
  say('\nWrote fak.yaml. Commit it: a run on uncommitted work makes no branch.');
  if (flags.network ?? flags.env ?? flags['allow-port'] ?? flags['no-sandbox']) {
    say(`It cannot hold your flags for the environment. Give them to each run, or put them in ${userConfigPath()}.`);
  }
  await offerCap(request.settings.max_tokens);
  say('\nNext\n  git add fak.yaml && git commit -m "Add fak.yaml" fak.yaml\n  fak ultracode run "YOUR TASK"');
  return EXIT.ok;
}
