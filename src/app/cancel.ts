import { cancelRun } from '../run/cancel.ts';
import type { Status } from '../status/schema.ts';
import { findJournalledRun, type RunQuery } from './find-run.ts';

/** `assumeDead` is the user's word that a supervisor which cannot be seen from here is dead. */
export async function cancel(query: RunQuery, { assumeDead = false } = {}): Promise<Status> {
  const { location, repository, status } = await findJournalledRun(query);
  await cancelRun(location, repository, { assumeDead });
  return status();
}
