import { resumeRun } from '../run/resume.ts';
import type { Status } from '../status/schema.ts';
import { findJournalledRun, type RunQuery } from './find-run.ts';
import type { Observer } from './observer.ts';
import { superviseHere } from './run.ts';

/** Waives the rule that rejected one assignment, or each that was rejected, and judges the work again in this process. */
export async function accept(query: RunQuery, input: { assignment?: string }, observer: Observer): Promise<Status> {
  const { location } = await findJournalledRun(query);
  return superviseHere((onEntry) => resumeRun(location, { waive: input, onEntry }), observer);
}
