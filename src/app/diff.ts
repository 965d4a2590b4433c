import { findUnsavedWork } from '../run/unsaved-work.ts';
import { assertNotPruned, wasCleaned } from '../status/cleaned.ts';
import { unknownAssignment } from '../status/find.ts';
import { readRun, statusOf } from '../status/read.ts';
import { listed } from '../support/text.ts';
import { diffBetween } from '../workspace/git/diff.ts';
import { findJournalledRun, type RunQuery } from './find-run.ts';

const GIT_FLAGS = { stat: ['--stat', '-M'], text: ['-p', '-M'], binary: ['-p', '-M', '--binary'] };

export interface RunDiff {
  run_id: string;
  diff: Buffer;
  /** What its reader has to know: that it is unproven or empty, or that some work cannot be shown. */
  notes: string[];
}

/** One assignment's work if it is named, else the result. A run without a result shows all its assignments' work. */
export async function diff(query: RunQuery, form: keyof typeof GIT_FLAGS, assignment?: string): Promise<RunDiff> {
  const { location, repository } = await findJournalledRun(query);
  const reading = readRun(location);
  const now = await statusOf(location, reading, repository);
  const ids = now.assignments.map(({ id }) => id);
  if (assignment !== undefined && !ids.includes(assignment)) throw unknownAssignment(assignment, ids);
  const result = assignment === undefined ? now.result : null;
  const { state, running, integrity } = reading;
  const hasWorkspaces = state && !running && !result && integrity !== 'altered' && !wasCleaned(now);
  const unsaved = hasWorkspaces ? await findUnsavedWork(repository, state) : undefined;
  const withWork = now.assignments
    .map(({ id, commit }) => ({ id, commit: unsaved?.found.get(id)?.commit ?? commit }))
    .filter(({ id, commit }) => commit && id === (assignment ?? id));
  const ranges = result
    ? [{ from: result.base, to: result.commit }]
    : withWork.map(({ commit }) => ({ from: `${commit}^`, to: `${commit}` }));
  await assertNotPruned(repository, now, ranges.flatMap(Object.values));
  const diffs = await Promise.all(ranges.map(({ from, to }) => diffBetween(repository, from, to, GIT_FLAGS[form])));
  const notes = unsaved?.warnings.map(({ message }) => message) ?? [];
  if (ranges.length === 0 && notes.length === 0) notes.push('Nothing was changed.');
  if (!result && assignment === undefined && withWork.length > 0)
    notes.push(`There is no result. This is the unproven work of ${listed(withWork.map(({ id }) => id))}.`);
  return { run_id: now.run_id, diff: Buffer.concat(diffs), notes };
}
