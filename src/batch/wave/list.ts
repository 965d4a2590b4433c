import * as z from 'zod';
import type { Home } from '../../journal/layout.ts';
import { waveIds } from '../../status/find.ts';
import { RunList, RunRow } from '../../status/list.ts';
import { FakError } from '../../support/errors.ts';
import { plural } from '../../support/text.ts';
import type { Repository } from '../../workspace/git/git.ts';
import { WaveReader } from './read.ts';
import { WaveStopCause } from './record.ts';
import type { WaveStatus } from './schema.ts';

const WaveRow = RunRow.omit({ run_id: true, ref: true }).extend({
  wave_id: z.string(),
  stopped: WaveStopCause.nullable(),
  /** The runs of its items. */
  runs: z.array(z.string()),
});
export type WaveRow = z.infer<typeof WaveRow>;

export const RunsAndWaves = RunList.extend({ waves: z.array(WaveRow).optional() });
export type RunsAndWaves = z.infer<typeof RunsAndWaves>;

/** One whose record cannot be read is left out, and its runs then stand for themselves. */
async function* storedWaves(home: Home, repository?: Repository): AsyncGenerator<WaveStatus & { wave_id: string }> {
  for (const id of waveIds(home)) {
    try {
      yield { ...(await new WaveReader({ home, id }).status(repository)), wave_id: id };
    } catch (error) {
      if (!(error instanceof FakError)) throw error;
    }
  }
}

/** Newest first. */
export async function listWaves(home: Home, repository?: Repository): Promise<WaveRow[]> {
  const rows: WaveRow[] = [];
  for await (const { wave_id, state, stopped, outcome, source, items, ...wave } of storedWaves(home, repository)) {
    const verified = items.filter(({ verdict }) => verdict === 'verified').length;
    rows.push({
      wave_id,
      verdict: outcome.verdict,
      state: state === 'planned' ? 'stopped' : state,
      stopped,
      launched_at: wave.launched_at ?? '',
      task: `${verified} of ${plural(items.length, 'item')} verified: ${source.name}`,
      wall_ms: wave.elapsed_ms,
      counted_tokens: wave.budget.counted_tokens,
      runs: items.flatMap(({ run_id }) => run_id ?? []),
    });
  }
  return rows.sort((a, b) => (a.launched_at < b.launched_at ? 1 : -1));
}

/** The ids of the waves that have stopped, or have items left that a resume would start or land. */
export async function resumableWaves(home: Home): Promise<string[]> {
  const ids: string[] = [];
  for await (const { wave_id, outcome } of storedWaves(home)) {
    if (outcome.next?.action === 'resume' && outcome.next.run === wave_id) ids.push(wave_id);
  }
  return ids;
}
