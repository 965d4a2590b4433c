import { init, REALISTIC_CAP, saveCap } from '../../app/init.ts';
import { userConfigPath } from '../../plan/settings-files.ts';
import { EXIT } from '../../support/errors.ts';
import { grouped, printable } from '../../support/text.ts';
import { diagnosisText } from '../../view/diagnosis-text.ts';
import { canAsk } from '../../view/progress.ts';
import { confirm } from '../../view/prompts.ts';
import { interruptible } from '../interruption.ts';
import { environmentOptions, launchInput, launchOptions } from '../launch-options.ts';
import { type Flags, toggle } from '../options.ts';

export const usage = '[flags]';
export const details = `
It tries what it finds in the sandbox, and keeps the commands that run tests. They then have to pass on every
result. On a terminal it offers to raise the token cap in your own config.`;
export const examples = [
  ['fak init', "Find the project's tests, try them, and write fak.yaml"],
  ['fak init --check "make ci" --setup "make deps" --network setup', 'Try your own commands'],
];
export const options = {
  check: { ...launchOptions.check, group: undefined, describe: 'Try this command, and look for no other' },
  force: toggle('Replace an existing fak.yaml'),
  ...environmentOptions,
};

const say = (line: string): boolean => process.stdout.write(`${printable(line)}\n`);

async function offerCap(preset: number): Promise<void> {
  const path = userConfigPath();
  say(`\nRuns stop at ${grouped(preset)} tokens unless you say otherwise.\nOne real task often takes 100,000 or more.`);
  if (!canAsk()) say(`To raise that for good, put \`max_tokens: ${REALISTIC_CAP}\` in ${path}.`);
  else if (await confirm(`Put max_tokens: ${REALISTIC_CAP} in ${path}?`)) saveCap(path, REALISTIC_CAP);
}

export async function run(flags: Flags<typeof options>): Promise<number> {
  const input = await launchInput(flags);
  const { presetCap } = await interruptible((signal) =>
    init(input, {
      force: flags.force,
      signal,
      onTry: (checks, setup) => say(`Trying ${checks.join(', ')}${setup ? ` after ${setup}` : ''}, confined.`),
      onDiagnosis: (diagnosis) => process.stdout.write(diagnosisText(diagnosis)),
    }),
  );
  say('\nWrote fak.yaml. Commit it: a run on uncommitted work makes no branch.');
  if (flags.network ?? flags.env ?? flags['allow-port'] ?? flags['allow-read'] ?? flags['no-sandbox']) {
    say(`It cannot hold your flags for the environment. Give them to each run, or put them in ${userConfigPath()}.`);
  }
  if (presetCap !== undefined) await offerCap(presetCap);
  say(
    '\nNext\n  git add fak.yaml && git commit -m "Add fak.yaml" fak.yaml\n  fak run "YOUR TASK"    # or judge your own change: fak verify',
  );
  return EXIT.ok;
}
