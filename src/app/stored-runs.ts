import type { Cleaning } from '../run/clean.ts';
import { type Health, healthOf } from '../status/health.ts';
import { foldRivals, listRuns, type RunRow, recordedRuns } from '../status/list.ts';
import { openHome } from './find-run.ts';

export async function list(chosenHome?: string): Promise<RunRow[]> {
  const { home, repository } = await openHome(chosenHome);
  return listRuns(home, repository);
}

export async function health(chosenHome?: string): Promise<Health> {
  const { home } = await openHome(chosenHome);
  return healthOf(foldRivals(recordedRuns(home)).filter(({ state }) => state !== 'newer'));
}

/** With `all`, only the runs that are running are kept. */
export async function clean(chosenHome?: string, { all = false } = {}): Promise<Cleaning> {
  const { home, repository } = await openHome(chosenHome);
  return (await import('../run/clean.ts')).clean(home, repository, all);
}
