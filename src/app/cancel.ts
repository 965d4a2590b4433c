import { cancelRun } from '../run/cancel.ts';
import type { Status } from '../status/schema.ts';
import { findJournalledRun, type RunQuery } from './find-run.ts';

export async function cancel(query: RunQuery): Promise<Status> {
  const { location, repository, status } = await findJournalledRun(query);
  await cancelRun(location, repository);
  return status();
}
