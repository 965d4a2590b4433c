import { writeFileSync } from 'node:fs';
import { appliedPath, stepFor } from '../../journal/layout.ts';
import { assertNotPruned } from '../../status/cleaned.ts';
import { EXIT, FakError } from '../../support/errors.ts';
import { readIfThere } from '../../support/files.ts';
import { listed, oneLine, plural } from '../../support/text.ts';
import { isSound } from '../../verify/verdict.ts';
import { applyResult } from '../../workspace/result/apply.ts';
import { type Flags, jsonOption, toggle } from '../options.ts';
import { printJson } from '../output.ts';
import { findJournalledRun, referenceOptions } from '../run-reference.ts';

export const usage = '[RUN] [flags]';
export const examples = [['fak ultracode apply', 'Lay the result on your working tree, uncommitted']];
export const options = {
  force: toggle('Apply a result that is not verified or partial'),
  ...referenceOptions,
  ...jsonOption,
};
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, [prefix]: string[]): Promise<number> {
  const { location, repository, status } = await findJournalledRun(flags, prefix);
  const now = await status();
  const { result, outcome } = now;
  if (!result) throw new FakError(`There is no result to apply. ${outcome.reason}`).suggesting(outcome.next);
  if (!isSound(outcome.verdict) && !flags.force) {
    throw new FakError(`This run is ${outcome.verdict}. ${outcome.reason} --force takes it anyway.`).suggesting(
      stepFor(location, 'apply', { force: true }),
    );
  }
  await assertNotPruned(repository, now, [result.commit]);
  const earlier = readIfThere(appliedPath(location));
  const { paths, already } = await applyResult(repository, result, earlier);
  writeFileSync(appliedPath(location), result.commit, { mode: 0o600 });
  if (flags.json) printJson({ run_id: location.id, verdict: outcome.verdict, applied: paths, already });
  else if (already) process.stdout.write('Your working tree already holds this result.\n');
  else
    process.stdout.write(
      `Applied the ${outcome.verdict} result to ${plural(paths.length, 'file')}: ${oneLine(listed(paths, 10), 600)}\nNothing is staged or committed.\n`,
    );
  return EXIT.ok;
}
