import { type CheckJob, type CheckOptions, type CheckRuns, SETUP, treeData } from '../jobs/job.ts';
import { digest } from '../support/digest.ts';
import { oneLine } from '../support/text.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { type CheckResult, isGreen, resultOf } from './check-result.ts';
import type { CheckReport } from './records.ts';
import type { Test, TestOutcomes } from './tests/outcomes.ts';

export const checkName = (command: string): string => (command === SETUP ? 'the setup' : `\`${oneLine(command, 80)}\``);

export type DeclaredCheck = Pick<CheckReport, 'command' | 'assignment' | 'source'>;

/** Runs a job. `key` names all that its result depends on, so a stored result may stand in. Without one, none may. */
export type RunCheck = (job: CheckJob, key: string | undefined, dropped?: AbortSignal) => Promise<CheckRuns>;

export interface RunOptions extends CheckOptions {
  again?: CheckJob['again'];
  /** Asks for a run of its own, made now. Those who give the same reason share it. */
  freshFor?: string;
}

export const KEEP_GOING: RunOptions = { keepGoing: true };

/** What all who ask for runs on one base have in common. */
interface Shared {
  baseTree: string;
  runCheck: RunCheck;
  readSurroundings: () => Promise<string>;
  known: Map<string, Promise<unknown>>;
  unread: Set<string>;
  surroundings?: Promise<string>;
  changes: number;
}

/** Asks for each run of a check only once, however many need its answer, and never pairs runs from other surroundings. */
export class Checks {
  readonly #shared: Shared;
  readonly #dropped?: AbortSignal;

  private constructor(shared: Shared, dropped?: AbortSignal) {
    this.#shared = shared;
    this.#dropped = dropped;
  }

  static on(base: Snapshot, runCheck: RunCheck, readSurroundings: () => Promise<string>): Checks {
    const nothingYet = { known: new Map(), unread: new Set<string>(), changes: 0 };
    return new Checks({ baseTree: base.tree, runCheck, readSurroundings, ...nothingYet });
  }

  /** The same checks, for one who may lose interest. Its runs then end, but for those on the base, which others need too. */
  until(dropped: AbortSignal): Checks {
    return new Checks(this.#shared, dropped);
  }

  /** Options that only bear on what happens after a failure add nothing to a plain run that is green. */
  async runs(snapshot: Snapshot, command: string, options: RunOptions = {}): Promise<CheckRuns> {
    const { again, keepGoing: _keepGoing, ...others } = options;
    if (again === 'always' || Object.values(others).some((value) => value !== undefined))
      return this.#runs(snapshot, command, options);
    const plain: RunOptions[] = [{}, { again: 'if_failed' }];
    const begun = plain.map((each) => this.#shared.known.get(this.#idOf(snapshot, command, each))).find(Boolean);
    const earlier = begun && (await (begun as Promise<CheckRuns>));
    return earlier && isGreen(resultOf(earlier)) ? earlier : this.#runs(snapshot, command, options);
  }

  #idOf({ tree }: Snapshot, command: string, options: RunOptions): string {
    const isUnread = this.#shared.unread.has(command) || options.unread;
    const chosen = Object.entries({ ...options, unread: isUnread }).filter(([, value]) => value !== undefined);
    return digest(JSON.stringify([tree, command, chosen.sort(([a], [b]) => (a < b ? -1 : 1))]));
  }

  #runs(snapshot: Snapshot, command: string, asked: RunOptions): Promise<CheckRuns> {
    const { again, freshFor, ...chosen } = asked;
    const shared = this.#shared;
    const dropped = snapshot.tree === shared.baseTree ? undefined : this.#dropped;
    dropped?.throwIfAborted();
    const options = shared.unread.has(command) ? { ...chosen, unread: true } : chosen;
    const id = this.#idOf(snapshot, command, asked);
    return this.once(id, async () => {
      const forget = (): boolean => shared.known.delete(id);
      dropped?.addEventListener('abort', forget);
      try {
        shared.surroundings ??= shared.readSurroundings();
        const key = digest(`${await shared.surroundings} ${id}`);
        const job = { tree: treeData(snapshot), command, options, again };
        return await shared.runCheck(job, freshFor ? undefined : key, dropped);
      } finally {
        dropped?.removeEventListener('abort', forget);
      }
    });
  }

  async result(snapshot: Snapshot, command: string, options?: RunOptions): Promise<CheckResult> {
    return resultOf(await this.runs(snapshot, command, options));
  }

  /** The tests of a run that goes on past failures. If one fails that `accuses` someone, there is a second run. */
  async confirmedTests(
    snapshot: Snapshot,
    command: string,
    only: RunOptions['only'],
    accuses: (failed: Test) => boolean,
  ): Promise<TestOutcomes> {
    const options = { ...KEEP_GOING, only };
    const runs = await this.runs(snapshot, command, options);
    const { tests } = resultOf(runs);
    if (!tests.with('failed').some(accuses)) return tests;
    return resultOf([...runs, ...(await this.runs(snapshot, command, { ...options, freshFor: 'doubt' }))]).tests;
  }

  /** Works something out once, until the surroundings change. */
  once<T>(id: string, work: () => Promise<T>): Promise<T> {
    const known = (this.#shared.known.get(id) as Promise<T> | undefined) ?? work();
    this.#shared.known.set(id, known);
    return known;
  }

  /** From now on, this command's runners are left alone. */
  stopReading(command: string): void {
    this.#shared.unread.add(command);
  }

  /** How often the surroundings have been seen to change. Runs may be paired only while it stays the same. */
  get changes(): number {
    return this.#shared.changes;
  }

  /** Looks whether the dependencies or the programs have changed. If so, every run is forgotten. */
  async inspectSurroundings(): Promise<void> {
    const shared = this.#shared;
    if (!shared.surroundings) return;
    const now = await shared.readSurroundings();
    if (now === (await shared.surroundings)) return;
    shared.surroundings = Promise.resolve(now);
    shared.known.clear();
    shared.changes++;
  }
}
