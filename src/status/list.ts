import { statSync } from 'node:fs';
import pLimit from 'p-limit';
import * as z from 'zod';
import { StoredJournal } from '../journal/file.ts';
import { type Home, journalPath, type RunLocation } from '../journal/layout.ts';
import type { RunSummary } from '../journal/records.ts';
import { summarise } from '../journal/summary.ts';
import { memoised } from '../support/collections.ts';
import { StopCause } from '../support/stop.ts';
import { NewerFormat } from '../support/versions.ts';
import { Verdict } from '../verify/records.ts';
import type { Repository } from '../workspace/git/git.ts';
import { branchOf, isLost, type Result, refTips } from '../workspace/result/publish.ts';
import { repositoryOf, runIds } from './find.ts';
import { readRun } from './read.ts';

export const RunRow = z.object({
  run_id: z.string(),
  verdict: Verdict,
  /** `newer` is a journal in a format that this release does not read. */
  state: z.enum(['running', 'stopped', 'finished', 'altered', 'newer']),
  stopped: StopCause.nullable(),
  launched_at: z.string(),
  task: z.string(),
  wall_ms: z.number(),
  counted_tokens: z.number(),
  ref: z.string().nullable(),
});
export type RunRow = z.infer<typeof RunRow>;

export const RunList = z.object({ runs: z.array(RunRow) });

/** A run with the verdict that its journal records. */
export interface Recorded extends Pick<RunRow, 'run_id' | 'verdict' | 'state' | 'stopped'> {
  summary: RunSummary;
  result: Result | null;
  hasLanded?: boolean;
  journalBytes: number;
  /** Where it was launched. Only a home that several repositories can share needs to know. */
  worktree?: string;
}

const UNFINISHED = { verdict: 'unverified', stopped: null, result: null } as const;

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
  const stored = new StoredJournal(location);
  const last = stored.integrity === 'intact' ? stored.last() : undefined;
  const unfinished = {
    ...UNFINISHED,
    run_id: location.id,
    journalBytes: stored.size,
    worktree: location.home.chosen ? stored.launch()?.worktree : undefined,
  };
  if (last?.type === 'finished') {
    const { outcome, summary, result } = last;
    return { ...unfinished, state: 'finished', verdict: outcome.verdict, summary, result };
  }
  if (last?.type === 'stopped') return { ...unfinished, state: 'stopped', stopped: last.cause, summary: last.summary };
  const { state, running, integrity } = readRun(location);
  if (!running && statSync(journalPath(location)).size !== stored.size) return recorded(location);
  const summary = state ? summarise(state, false) : NOTHING_KNOWN;
  if (running) return { ...unfinished, state: 'running', summary };
  if (integrity === 'altered' || !state) return { ...unfinished, state: 'altered', summary };
  // A landing adds lines after the run's last.
  if (state.ending?.type === 'finished' && integrity === 'intact') {
    const { outcome, result } = state.ending;
    const hasLanded = state.landings.ended.some((each) => each.landed && each.result === result?.commit);
    const withLanding = { ...state.ending.summary, wall_ms: summary.wall_ms, counted_tokens: summary.counted_tokens };
    return { ...unfinished, state: 'finished', verdict: outcome.verdict, summary: withLanding, result, hasLanded };
  }
  const stopped = state.ending?.type === 'stopped' ? state.ending.cause : 'crashed';
  return { ...unfinished, state: 'stopped', stopped, summary };
}

/** Newest first. A run among `earlier` that had ended is read again only if its journal has grown. */
export function recordedRuns(home: Home, earlier: readonly Recorded[] = []): Recorded[] {
  const ended = new Map(earlier.filter(({ state }) => state !== 'running').map((run) => [run.run_id, run]));
  const runs = runIds(home).map((id): Recorded => {
    const known = ended.get(id);
    if (known && known.journalBytes === statSync(journalPath({ home, id })).size) return known;
    try {
      return recorded({ home, id });
    } catch (error) {
      if (!(error instanceof NewerFormat)) throw error;
      const summary = { ...NOTHING_KNOWN, task: error.message };
      return { ...UNFINISHED, run_id: id, journalBytes: 0, state: 'newer', summary };
    }
  });
  return runs.sort((a, b) => (a.summary.launched_at < b.summary.launched_at ? 1 : -1));
}

/** A stored run. For a contest, `parts` has its rivals' runs too, and `standing` is the one that has its work. */
export type Folded<Run> = Run & { parts: Run[]; standing: Run };

/** Shows each contest as one run, with the outcome of the rival that it chose and all that its rivals did and spent. */
export function foldRivals<Run extends Recorded>(runs: readonly Run[]): Folded<Run>[] {
  const byId = new Map(runs.map((run) => [run.run_id, run]));
  const rivalIds = new Set(runs.flatMap(({ summary }) => summary.rivals ?? []));
  return runs
    .filter(({ run_id }) => !rivalIds.has(run_id))
    .map((run) => {
      const { rivals = [], standing: chosen = '' } = run.summary;
      const parts = [run, ...rivals.flatMap((id) => byId.get(id) ?? [])];
      const standing = byId.get(chosen) ?? run;
      const { verdict, state, stopped, result } = standing;
      const summaries = parts.map(({ summary }) => summary);
      const summary = {
        ...run.summary,
        counted_tokens: summaries.reduce((sum, each) => sum + each.counted_tokens, 0),
        cached_input_tokens: summaries.reduce((sum, each) => sum + each.cached_input_tokens, 0),
        attempts: summaries.flatMap(({ attempts }) => attempts),
        rejections: summaries.flatMap(({ rejections }) => rejections),
      };
      return { ...run, verdict, state, stopped, result, summary, parts, standing };
    });
}

export function withRepositories(
  home: Home,
  runs: readonly Recorded[],
  here: Repository | undefined,
): Promise<(Recorded & { repository?: Repository })[]> {
  const repositoryAt = memoised((worktree: string | undefined) => repositoryOf(home, worktree, here));
  return Promise.all(runs.map(async (run) => ({ ...run, repository: await repositoryAt(run.worktree) })));
}

/** A run whose ref was moved off its result is listed as `unverified`. */
export async function listRuns(home: Home, here?: Repository, read?: readonly Recorded[]): Promise<RunRow[]> {
  const branchesOf = memoised((repository: Repository) => refTips(repository, 'refs/heads'));
  // Listing these takes ten times as long, so it is done only for a result that has no branch.
  const privateResultsOf = memoised((repository: Repository) => refTips(repository, 'refs/fak/*/result'));
  // Git answers while the journals are read.
  if (here) void branchesOf(here);
  const limit = pLimit(8);
  const isMovedOff = async (repository: Repository, result: Result): Promise<boolean> => {
    const tips = await (branchOf(result.ref) ? branchesOf : privateResultsOf)(repository);
    return (tips.get(result.ref) ?? result.commit) !== result.commit && limit(() => isLost(repository, result, tips));
  };
  const runs = await withRepositories(home, foldRivals(read ?? recordedRuns(home)), here);
  const rows = runs.map(async ({ run_id, verdict, state, stopped, summary, result, repository }): Promise<RunRow> => {
    const lost = repository && result && (await isMovedOff(repository, result));
    const { launched_at, task, wall_ms, counted_tokens } = summary;
    const ref = result?.ref ?? null;
    const row = { run_id, verdict, state, stopped, launched_at, task, wall_ms, counted_tokens, ref };
    return lost ? { ...row, verdict: 'unverified' } : row;
  });
  return Promise.all(rows);
}
