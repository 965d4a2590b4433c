import pLimit from 'p-limit';
import * as z from 'zod';
import type { RunSummary } from '../journal/events.ts';
import { StoredJournal } from '../journal/file.ts';
import { type Home, journalPath, type RunLocation } from '../journal/layout.ts';
import { type Result, StopCause, Verdict } from '../journal/records.ts';
import { summarise } from '../journal/summary.ts';
import type { Repository } from '../workspace/git.ts';
import { isLost, refTips } from '../workspace/publish.ts';
import { runIds } from './find.ts';
import { readRun } from './read.ts';

export const RunRow = z.object({
  run_id: z.string(),
  verdict: Verdict,
  state: z.enum(['running', 'stopped', 'finished', 'altered']),
  stopped: StopCause.nullable(),
  launched_at: z.string(),
  task: z.string(),
  wall_ms: z.number(),
  counted_tokens: z.number(),
  ref: z.string().nullable(),
});
export type RunRow = z.infer<typeof RunRow>;

/** A run with the verdict that its journal records. */
export interface Recorded extends Pick<RunRow, 'run_id' | 'verdict' | 'state' | 'stopped'> {
  summary: RunSummary;
  result: Result | null;
}

const NOTHING_KNOWN: RunSummary = {
  task: '',
  launched_at: '',
  wall_ms: 0,
  counted_tokens: 0,
  cached_input_tokens: 0,
  attempts: [],
  rejections: [],
};

/** For a run that ended in order, the last line is enough: it holds a summary, and its hash covers the whole file. */
function recorded(location: RunLocation): Recorded {
  const stored = new StoredJournal(journalPath(location));
  const last = stored.integrity === 'intact' ? stored.last() : undefined;
  const unfinished = { run_id: location.id, verdict: 'unverified', stopped: null, result: null } as const;
  if (last?.type === 'finished')
    return {
      ...unfinished,
      state: 'finished',
      verdict: last.outcome.verdict,
      summary: last.summary,
      result: last.result,
    };
  if (last?.type === 'stopped') return { ...unfinished, state: 'stopped', stopped: last.cause, summary: last.summary };
  const { state, running, integrity } = readRun(location);
  const summary = state ? summarise(state, false) : NOTHING_KNOWN;
  if (integrity === 'altered') return { ...unfinished, state: 'altered', summary };
  return running
    ? { ...unfinished, state: 'running', summary }
    : { ...unfinished, state: 'stopped', stopped: 'crashed', summary };
}

/** Newest first. */
export function recordedRuns(home: Home): Recorded[] {
  return runIds(home)
    .map((id) => recorded({ home, id }))
    .sort((a, b) => (a.summary.launched_at < b.summary.launched_at ? 1 : -1));
}

/** With the verdicts as they stand today. */
export async function listRuns(home: Home, repository?: Repository): Promise<RunRow[]> {
  const fetching = repository && refTips(repository, 'refs/heads', 'refs/fak/*/result');
  const runs = recordedRuns(home);
  const tips = await fetching;
  const limit = pLimit(8);
  const rows = runs.map(async ({ summary, result, ...run }): Promise<RunRow> => {
    const moved = repository && tips && result && (tips.get(result.ref) ?? result.commit) !== result.commit;
    const lost = moved && (await limit(() => isLost(repository, result, tips)));
    const { launched_at, task, wall_ms, counted_tokens } = summary;
    return {
      ...run,
      verdict: lost ? 'unverified' : run.verdict,
      launched_at,
      task,
      wall_ms,
      counted_tokens,
      ref: result?.ref ?? null,
    };
  });
  return Promise.all(rows);
}
