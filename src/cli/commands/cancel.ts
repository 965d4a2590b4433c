import { cancel } from '../../app/cancel.ts';
import { findWave } from '../../app/find-run.ts';
import { EXIT } from '../../support/errors.ts';
import { type Flags, jsonOption, referenceOptions, runQuery, toggle } from '../options.ts';
import { printStatus } from '../output.ts';

export const usage = '[RUN] [flags]';
export const details = `
It ends the run's agents and checks, keeps what they have done under a ref, and frees the leases. It takes a wave
too.`;
export const examples = [['fak cancel', 'Stop the newest run; `fak resume` goes on from there']];
export const options = {
  'assume-dead': toggle('Free a run that was started on a machine or in a container that is gone'),
  ...referenceOptions,
  ...jsonOption,
};
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, words: string[]): Promise<number> {
  const wave = await findWave(runQuery(flags, words));
  if (wave) return (await import('../wave.ts')).stopWave(wave, flags);
  await printStatus(await cancel(runQuery(flags, words), { assumeDead: flags['assume-dead'] }), flags.json);
  return EXIT.ok;
}
