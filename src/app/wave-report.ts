import pLimit from 'p-limit';
import { WaveReader } from '../batch/wave/read.ts';
import { readWave } from '../batch/wave/record.ts';
import type { WaveStatus } from '../batch/wave/schema.ts';
import { diffBetween } from '../workspace/git/diff.ts';
import { GitError } from '../workspace/git/git.ts';
import type { FoundWave } from './find-run.ts';

/** What a wave's report is made from. `diffs` has each verified item's diff, unless git no longer has that work. */
export async function waveReportData(
  { wave, repository }: FoundWave,
  { withDiffs }: { withDiffs: boolean },
): Promise<{ status: WaveStatus; diffs: Map<string, string> }> {
  const reader = new WaveReader(wave);
  const status = await reader.status(repository);
  const diffs = new Map<string, string>();
  if (!withDiffs || !repository) return { status, diffs };
  const limit = pLimit(4);
  const reading = [...(await reader.runs(readWave(wave).state))].map(([item, { verdict, result }]) =>
    limit(async () => {
      if (verdict !== 'verified' || !result) return;
      try {
        diffs.set(item, (await diffBetween(repository, result.base, result.commit)).toString());
      } catch (error) {
        if (!(error instanceof GitError)) throw error;
      }
    }),
  );
  await Promise.all(reading);
  return { status, diffs };
}
