import type { RunsAndWaves } from '../batch/wave/list.ts';
import type { Cleaning } from '../run/clean.ts';
import { waveIds } from '../status/find.ts';
import { type Health, healthOf } from '../status/health.ts';
import { foldRivals, listRuns, recordedRuns } from '../status/list.ts';
import { openHome } from './find-run.ts';

/** The runs of a wave's items are among the runs too. */
export async function list(chosenHome?: string): Promise<RunsAndWaves> {
  const { home, repository } = await openHome(chosenHome);
  const runs = await listRuns(home, repository);
  if (waveIds(home).length === 0) return { runs };
  return { runs, waves: await (await import('../batch/wave/list.ts')).listWaves(home, repository) };
}

export async function health(chosenHome?: string): Promise<Health> {
  const { home } = await openHome(chosenHome);
  return healthOf(foldRivals(recordedRuns(home)).filter(({ state }) => state !== 'newer'));
}

/** With `all`, only the runs that are running are kept. */
export async function clean(chosenHome?: string, { all = false } = {}): Promise<Cleaning> {
  const { home, repository } = await openHome(chosenHome);
  const keepsWaves = !all && waveIds(home).length > 0;
  const resumable = keepsWaves ? await (await import('../batch/wave/list.ts')).resumableWaves(home) : [];
  return (await import('../run/clean.ts')).clean(home, repository, all, resumable);
}
