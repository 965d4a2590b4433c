import { renameSync, writeFileSync } from 'node:fs';
import { appliedPath, stepFor } from '../journal/layout.ts';
import { assertNotPruned } from '../status/cleaned.ts';
import { FakError } from '../support/errors.ts';
import { readIfThere } from '../support/files.ts';
import type { Verdict } from '../verify/records.ts';
import { isSound } from '../verify/verdict.ts';
import { applyResult } from '../workspace/result/apply.ts';
import { contains } from '../workspace/result/publish.ts';
import { findJournalledRun, type RunQuery } from './find-run.ts';

export interface Applied {
  run_id: string;
  verdict: Verdict;
  applied: string[];
  /** The working tree held this result before. */
  already: boolean;
}

/** Lays a run's result on the working tree. One that is neither verified nor partial needs `force`. */
export async function apply(query: RunQuery, { force = false } = {}): Promise<Applied> {
  const { location, repository, status } = await findJournalledRun(query);
  const now = await status();
  const { result, outcome } = now;
  if (!result) throw new FakError(`There is no result to apply. ${outcome.reason}`).suggesting(outcome.next);
  if (!isSound(outcome.verdict) && !force) {
    throw new FakError(`This run is ${outcome.verdict}. ${outcome.reason} --force takes it anyway.`).suggesting(
      stepFor(location, 'apply', { force: true }),
    );
  }
  // What landed may have been replayed or mended, so its files need not be the result's.
  if (now.landed && (await contains(repository, 'HEAD', now.landed.commit)))
    return { run_id: location.id, verdict: outcome.verdict, applied: [], already: true };
  await assertNotPruned(repository, now, [result.commit]);
  const note = appliedPath(location);
  const earlier = readIfThere(note);
  const { paths, already } = await applyResult(repository, result, earlier);
  writeFileSync(`${note}.next`, result.commit, { mode: 0o600 });
  renameSync(`${note}.next`, note);
  return { run_id: location.id, verdict: outcome.verdict, applied: paths, already };
}
