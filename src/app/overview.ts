import { statSync } from 'node:fs';
import { WaveReader } from '../batch/wave/read.ts';
import { recordPath } from '../batch/wave/record.ts';
import type { WaveStatus } from '../batch/wave/schema.ts';
import { groupIsRunning, memberIds } from '../journal/group.ts';
import { type Home, type RunLocation, runDirectory } from '../journal/layout.ts';
import { waveIds } from '../status/find.ts';
import { type Folded, foldRivals, listRuns, type Recorded, type RunRow, recordedRuns } from '../status/list.ts';
import { readRun, statusOf } from '../status/read.ts';
import { FakError } from '../support/errors.ts';
import { isSound } from '../verify/verdict.ts';
import { gitAnswer, type Repository } from '../workspace/git/git.ts';
import { branchOf } from '../workspace/result/publish.ts';
import { awaitsLanding, type Decision, runDecisions, waveDecisions } from './decisions.ts';

/** A branch that is merged or moved changes no journal, so git is asked again after this long. */
const GIT_ANSWER_MS = 10_000;
const PRESSING = ['answer', 'accept', 'raise_cap', 'resume', 'land'] as const;
export type Pressing = (typeof PRESSING)[number];

export interface RunEntry extends RunRow {
  /** The decision that it waits for. */
  needs?: Pressing;
  hasLanded: boolean;
  /** It is the run of a wave's item, and the wave says what it needs. */
  isItem: boolean;
}

export interface WaveEntry {
  status: WaveStatus;
  needs?: Pressing;
}

interface FromGit {
  verdicts: Map<string, RunRow['verdict']>;
  /** The branches whose commits are not all in HEAD. */
  unmerged: Set<string>;
}

/** Whoever cancelled a run has decided about it. */
function mostPressing(kinds: Decision['kind'][], stopped: string | null): Pressing | undefined {
  return stopped === 'cancelled' ? undefined : PRESSING.find((kind) => kinds.includes(kind));
}

/** Keeps one value for each name, until the stamp that it was made under changes. */
class StampedCache<Value> {
  readonly #kept = new Map<string, { stamp: string; value: Value }>();

  async get(name: string, stamp: unknown, make: () => Promise<Value>): Promise<Value> {
    const text = JSON.stringify(stamp);
    const kept = this.#kept.get(name);
    if (kept?.stamp === text) return kept.value;
    const value = await make();
    this.#kept.set(name, { stamp: text, value });
    return value;
  }
}

/** All runs and waves, with what each needs of the user. It is read again and again, so it keeps what has not changed. */
export class Overview {
  readonly #home: Home;
  readonly #repository?: Repository;
  #recorded: Recorded[] = [];
  readonly #git = new StampedCache<FromGit>();
  readonly #needs = new StampedCache<Pressing | undefined>();
  readonly #waves = new StampedCache<WaveEntry | undefined>();

  constructor(home: Home, repository?: Repository) {
    this.#home = home;
    this.#repository = repository;
  }

  async read(): Promise<{ runs: RunEntry[]; waves: WaveEntry[] }> {
    const recorded = recordedRuns(this.#home, this.#recorded);
    this.#recorded = recorded;
    const git = await this.#askGit(recorded);
    const byId = new Map(recorded.map((run) => [run.run_id, run]));
    const items = new Set<string>();
    const waves: WaveEntry[] = [];
    for (const id of waveIds(this.#home)) {
      const location = { home: this.#home, id };
      const members = memberIds(location);
      const stamps = members.map((run) => [byId.get(run)?.journalBytes, byId.get(run)?.state, git.verdicts.get(run)]);
      const wave = await this.#wave(location, stamps);
      // If its record cannot be read, its runs stand for themselves.
      if (!wave) continue;
      waves.push(wave);
      for (const run of members) items.add(run);
    }
    const runs: RunEntry[] = [];
    for (const run of foldRivals(recorded)) {
      const { run_id, state, stopped, result, standing } = run;
      const { launched_at, task, wall_ms, counted_tokens } = run.summary;
      const verdict = git.verdicts.get(run_id) ?? run.verdict;
      const isItem = items.has(run_id);
      const needs = isItem || verdict !== run.verdict ? undefined : await this.#needsOf(run, git);
      const figures = { launched_at, task, wall_ms, counted_tokens, ref: result?.ref ?? null };
      runs.push({ run_id, state, stopped, verdict, ...figures, needs, isItem, hasLanded: standing.hasLanded ?? false });
    }
    return { runs, waves };
  }

  #askGit(recorded: readonly Recorded[]): Promise<FromGit> {
    const repository = this.#repository;
    const journals = recorded.map(({ run_id, state, journalBytes }) => [run_id, state === 'running' || journalBytes]);
    return this.#git.get('', [journals, Math.floor(performance.now() / GIT_ANSWER_MS)], async () => {
      const [rows, unmerged] = await Promise.all([
        listRuns(this.#home, repository, recorded),
        repository && gitAnswer(repository, 'for-each-ref', '--format=%(refname)', '--no-merged=HEAD', 'refs/heads'),
      ]);
      const verdicts = new Map(rows.map(({ run_id, verdict }) => [run_id, verdict]));
      return { verdicts, unmerged: new Set(unmerged?.split('\n')) };
    });
  }

  async #needsOf(run: Folded<Recorded>, { unmerged }: FromGit): Promise<Pressing | undefined> {
    const { run_id: id, state, verdict, result, stopped, standing, parts } = run;
    const isUnmerged = result !== null && (!branchOf(result.ref) || unmerged.has(result.ref));
    const mayLand = isSound(verdict) && isUnmerged && !standing.hasLanded;
    if (state === 'altered' || state === 'newer' || (verdict === 'verified' && !mayLand)) return undefined;
    // `clean` and `apply` leave their mark in the run's directory, and none in its journal.
    const directory = runDirectory({ home: this.#home, id: standing.run_id });
    const stamp = [parts.map((part) => [part.state, part.journalBytes]), mayLand, statSync(directory).mtimeMs];
    return this.#needs.get(id, stamp, async () => {
      const location = { home: this.#home, id };
      const status = await statusOf(location, readRun(location));
      const kinds = runDecisions(status).map(({ kind }) => kind);
      return mostPressing(mayLand && awaitsLanding(status) ? [...kinds, 'land'] : kinds, stopped);
    });
  }

  #wave(location: RunLocation, members: unknown): Promise<WaveEntry | undefined> {
    const recordBytes = statSync(recordPath(location), { throwIfNoEntry: false })?.size;
    return this.#waves.get(location.id, [groupIsRunning(location), recordBytes, members], async () => {
      try {
        const status = await new WaveReader(location).status(this.#repository);
        const kinds = waveDecisions(location, status).map(({ kind }) => kind);
        if (status.items.some(({ next }) => next?.action === 'accept')) kinds.push('accept');
        return { status, needs: mostPressing(kinds, status.stopped) };
      } catch (error) {
        if (error instanceof FakError) return undefined;
        throw error;
      }
    });
  }
}
