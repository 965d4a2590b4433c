import { findJournalledRun, findWave } from '../../app/find-run.ts';
import { watchRun } from '../../app/watch.ts';
import { parseDuration } from '../../plan/values.ts';
import { inForeground, printOrResume } from '../foreground.ts';
import { type Flags, jsonOption, referenceOptions, runQuery, value } from '../options.ts';

export const usage = '[RUN] [flags]';
export const details = `
It follows a run or a wave that goes on in another process. Ctrl-C ends only the waiting.

Exit: 0 verified, 4 partial, 5 refuted, 6 unverified or stopped. If it is still running, 6.`;
export const examples = [
  ['fak wait && fak apply', 'Take the result only if it is verified'],
  ['fak wait --timeout 5m --json', 'Exit 6 if it is still running by then'],
];
export const options = {
  timeout: value('DURATION', 'Stop waiting after this long; the run goes on', (text) => parseDuration(text, 0)),
  ...referenceOptions,
  ...jsonOption,
};
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, words: string[]): Promise<number> {
  const wave = await findWave(runQuery(flags, words));
  if (wave) return (await import('../wave.ts')).waitForWave(wave, flags);
  const { location, status } = await findJournalledRun(runQuery(flags, words));
  await inForeground((observer) => watchRun(location, observer, flags.timeout));
  return printOrResume(await status(), flags);
}
