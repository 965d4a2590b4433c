import { StoredJournal } from '../journal/file.ts';
import { cancelRun } from '../run/cancel.ts';
import { isLaunched } from '../status/read.ts';
import type { Status } from '../status/schema.ts';
import { findJournalledRun, type RunQuery } from './find-run.ts';

/** `assumeDead` is the user's word that a supervisor which cannot be seen from here is dead. */
export async function cancel(query: RunQuery, { assumeDead = false } = {}): Promise<Status> {
  const { location, repository, status } = await findJournalledRun(query);
  await cancelRun(location, repository, { assumeDead });
  // After a crash, each rival has work of its own to pin.
  const rivals = new StoredJournal(location).launch()?.rivals?.map((id) => ({ ...location, id })) ?? [];
  for (const rival of rivals.filter(isLaunched)) await cancelRun(rival, repository, { assumeDead });
  return status();
}
