// What earlier waves on the same source have done already.

import type { Home } from '../../journal/layout.ts';
import { waveIds } from '../../status/find.ts';
import { NewerFormat } from '../../support/versions.ts';
import { git, type Repository } from '../../workspace/git/git.ts';
import { hasFilesOf } from '../../workspace/result/merged.ts';
import type { ItemRun } from './item-run.ts';
import { WaveReader } from './read.ts';
import { readWaveIfThere, type WavePlan } from './record.ts';

type Source = WavePlan['source'];

/** The ids of a tracker's issues are the same in every export, and what is piped in has no path to go by. */
function isSameSource(a: Source, b: Source): boolean {
  const isTracker = a.format === 'github' || a.format === 'beads';
  return a.format === b.format && (isTracker || !a.path || !b.path || a.path === b.path || a.digest === b.digest);
}

async function* verifiedRuns(home: Home, source: Source, keys: ReadonlySet<string>): AsyncGenerator<[string, ItemRun]> {
  for (const id of waveIds(home)) {
    try {
      const { state, integrity } = readWaveIfThere({ home, id }) ?? {};
      if (!state || integrity === 'altered' || !isSameSource(source, state.plan.source)) continue;
      const shared = state.plan.items.filter(({ key }) => keys.has(key));
      const runs = shared.length > 0 ? await new WaveReader({ home, id }).runs(state) : undefined;
      for (const item of shared) {
        const run = runs?.get(item.id);
        if (run?.verdict === 'verified') yield [item.key, run];
      }
    } catch (error) {
      if (!(error instanceof NewerFormat)) throw error;
    }
  }
}

/** Those of the commits that the tip contains. One that git has pruned is not among them. */
async function containedIn(repository: Repository, tip: string, commits: string[]): Promise<Set<string>> {
  const list = async (flags: string[], more: string[]): Promise<string[]> => {
    const input = [...commits, ...more, ''].join('\n');
    return (await git(repository, ['rev-list', '--ignore-missing', ...flags, '--stdin'], { input }))
      .toString()
      .split('\n');
  };
  const [existing, beyond] = await Promise.all([list(['--no-walk'], []), list([], [`^${tip}`])]);
  const contained = new Set(existing);
  for (const commit of beyond) contained.delete(commit);
  return contained;
}

export interface EarlierWork {
  /** By key, the first of the tips that contains an item's work, whether fak landed it or the user merged it. */
  landed: Map<string, string>;
  /** By key, the pull requests of the others. */
  pullRequests: Map<string, string>;
}

export async function earlierWork(
  { home, repository, tips }: { home: Home; repository: Repository; tips: string[] },
  source: Source,
  keys: ReadonlySet<string>,
): Promise<EarlierWork> {
  const runs: [string, ItemRun][] = [];
  for await (const found of verifiedRuns(home, source, keys)) runs.push(found);
  const commitsOf = ({ landed, result }: ItemRun): string[] => [landed, result].flatMap((each) => each?.commit ?? []);
  const commits = runs.flatMap(([, run]) => commitsOf(run));
  const landed = new Map<string, string>();
  for (const tip of commits.length > 0 ? tips : []) {
    const contained = await containedIn(repository, tip, commits);
    const has = async (run: ItemRun): Promise<boolean> =>
      commitsOf(run).some((commit) => contained.has(commit)) ||
      (run.result !== null && (await hasFilesOf(repository, run.result, tip)));
    for (const [key, run] of runs) if (!landed.has(key) && (await has(run))) landed.set(key, tip);
  }
  const proposed = runs.flatMap(([key, { pull_request }]) =>
    pull_request && !landed.has(key) ? [[key, pull_request] as const] : [],
  );
  return { landed, pullRequests: new Map(proposed) };
}
