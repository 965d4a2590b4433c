import { WaveReader } from '../batch/wave/read.ts';
import { readWave } from '../batch/wave/record.ts';
import type { WaveStatus } from '../batch/wave/schema.ts';
import type { FoundWave } from './find-run.ts';
import { type DiffRange, readDiffs } from './report.ts';

/** What a wave's report is made from. `diffs` has each verified item's diff, unless git no longer has that work. */
export async function waveReportData(
  { wave, repository }: FoundWave,
  { withDiffs }: { withDiffs: boolean },
): Promise<{ status: WaveStatus; diffs: Map<string, string> }> {
  const reader = new WaveReader(wave);
  const status = await reader.status(repository);
  if (!withDiffs || !repository) return { status, diffs: new Map() };
  const runs = await reader.runs(readWave(wave).state);
  const ranges = [...runs].flatMap(([item, { verdict, result }]): DiffRange[] =>
    verdict === 'verified' && result ? [[item, result.base, result.commit]] : [],
  );
  return { status, diffs: await readDiffs(repository, ranges) };
}
