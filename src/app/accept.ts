import { loadRun } from '../journal/load.ts';
import { waivableOf } from '../journal/waivers.ts';
import { menderMeant } from '../run/message-routing.ts';
import { resumeRun } from '../run/resume.ts';
import { nothingToWaive, waiverEvent } from '../run/waive.ts';
import type { Status } from '../status/schema.ts';
import { findJournalledRun, type RunQuery } from './find-run.ts';
import type { Observer } from './observer.ts';
import { superviseHere } from './run.ts';

/** Waives the rule that rejected one assignment, or each that was rejected, and judges the work again in this process. */
export async function accept(query: RunQuery, input: { assignment?: string }, observer: Observer): Promise<Status> {
  const { location } = await findJournalledRun(query);
  const { state } = loadRun(location);
  const mender = menderMeant(
    state,
    input.assignment,
    ({ kind, record }) => kind !== 'submitted' && !!waivableOf(record),
  );
  if (!mender) return superviseHere((onEntry) => resumeRun(location, { waive: input, onEntry }), observer);
  const waivable = waivableOf(mender);
  if (!waivable) throw nothingToWaive([mender]);
  return (await import('./land.ts')).landAfter(query, { event: waiverEvent(state, waivable) }, observer);
}
