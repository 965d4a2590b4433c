import { findSubject } from '../../app/find-run.ts';
import { EXIT } from '../../support/errors.ts';
import { type Flags, jsonOption, referenceOptions, runQuery, toggle } from '../options.ts';
import { printStatus } from '../output.ts';

export const usage = '[RUN] [flags]';
export const details = `
It puts each agent's claim beside what git and the tests show. It takes a wave too, and exits 0 whatever the
verdict; \`fak wait\` gives the verdict as its exit code.`;
export const examples = [
  ['fak status', 'The newest run from this working tree'],
  ['fak status 3f9a --json', 'A run by the start of its id, for a script'],
];
export const options = { watch: toggle('Follow the run until it ends'), ...referenceOptions, ...jsonOption };
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, words: string[]): Promise<number> {
  const found = await findSubject(runQuery(flags, words));
  if ('wave' in found) return (await import('../wave.ts')).showWave(found, flags);
  const { location, status } = found;
  if (flags.watch && location) {
    const { watchRun } = await import('../../app/watch.ts');
    await (await import('../foreground.ts')).inForeground((observer) => watchRun(location, observer));
  }
  await printStatus(await status(), flags.json, { forScripts: !process.stdout.isTTY });
  return EXIT.ok;
}
