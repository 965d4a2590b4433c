import { findWave } from '../../app/find-run.ts';
import { land, menderOf } from '../../app/land.ts';
import { EXIT } from '../../support/errors.ts';
import { landedText } from '../../view/landed-text.ts';
import { inForeground, printOrResume } from '../foreground.ts';
import { correctionOptions, layerOf } from '../launch-options.ts';
import { type Flags, jsonOption, referenceOptions, runQuery, text, toggle, without } from '../options.ts';
import { exitCodeOf, printStatus } from '../output.ts';

export const usage = '[RUN] [flags]';
export const details = `
If the branch has moved, the work is replayed on its tip and all the checks run there first. A worker mends a
conflict or a failure, under the run's cap. The branch only ever moves to a tree that was checked, and your
uncommitted work never lands. Given a wave, it lands each verified item.

Settings stay as the run had them, but for those that you give.

Exit: 0 landed, 1 if your changes are in the way or git failed, 5 if the work does not hold there, 6 if nothing
shows that it does. For a wave, 4 if an item did not land.`;
export const examples = [
  ['fak land', 'Put the result on the branch that the run started on, checked there'],
  ['fak land --pr', 'Push it and open a pull request'],
  ['fak land --onto release --max-repairs 0', 'Land on another branch, and let no worker mend a conflict'],
];
export const options = {
  onto: text('BRANCH', 'The branch to land on (default: the one that the run started on)'),
  pr: toggle('Push, and open a pull request with gh, in place of moving the branch'),
  force: toggle('Land a result that is not verified or partial'),
  ...referenceOptions,
  ...jsonOption,
  // The run has been judged by these already, and a landing does not judge it again.
  ...without(correctionOptions, 'edits-checks', 'require-proof'),
};
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, words: string[]): Promise<number> {
  const input = { onto: flags.onto, pr: flags.pr, force: flags.force, corrections: layerOf(flags) };
  const query = runQuery(flags, words);
  const wave = await findWave(query);
  if (wave) return (await import('../wave.ts')).landItems(wave, input, flags);
  const status = await inForeground((observer) => land(query, input, observer));
  const { landing } = status;
  // The worker that mends it has a question, which a terminal can answer.
  if (landing?.next.action === 'resume') return printOrResume(status, flags);
  if (landing?.state === 'landed' && !flags.json) {
    const mender = await menderOf({ run: status.run_id, home: flags.home }, status);
    process.stdout.write(landedText({ ...status, landing }, mender, process.stdout));
  } else await printStatus(status, flags.json);
  return landing?.state === 'landed' ? EXIT.ok : exitCodeOf(status);
}
