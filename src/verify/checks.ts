import { type CheckJob, type CheckOptions, type CheckRuns, SETUP, treeData } from '../jobs/job.ts';
import { digest } from '../support/digest.ts';
import { oneLine } from '../support/text.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { type CheckResult, resultOf } from './check-result.ts';
import type { CheckReport } from './records.ts';

export const checkName = (command: string): string => (command === SETUP ? 'the setup' : `\`${oneLine(command, 80)}\``);

export type DeclaredCheck = Pick<CheckReport, 'command' | 'assignment' | 'source'>;

/** Runs a job. `key` names all that its result depends on, so a stored result may stand in. Without one, none may. */
export type RunCheck = (job: CheckJob, key: string | undefined) => Promise<CheckRuns>;

export interface RunOptions extends CheckOptions {
  again?: CheckJob['again'];
  /** Asks for a run of its own, made now. Those who give the same reason share it. */
  freshFor?: string;
}

export const KEEP_GOING: RunOptions = { keepGoing: true };

/** Asks for each run of a check only once, however many need its answer, and never pairs runs from other surroundings. */
export class Checks {
  readonly #runCheck: RunCheck;
  readonly #readSurroundings: () => Promise<string>;
  readonly #known = new Map<string, Promise<unknown>>();
  readonly #unread = new Set<string>();
  #surroundings?: Promise<string>;

  constructor(runCheck: RunCheck, readSurroundings: () => Promise<string>) {
    this.#runCheck = runCheck;
    this.#readSurroundings = readSurroundings;
  }

  runs(snapshot: Snapshot, command: string, { again, freshFor, ...chosen }: RunOptions = {}): Promise<CheckRuns> {
    const options = this.#unread.has(command) ? { ...chosen, unread: true } : chosen;
    const id = digest(JSON.stringify([snapshot.tree, command, options, again, freshFor]));
    return this.once(id, async () => {
      this.#surroundings ??= this.#readSurroundings();
      const key = digest(`${await this.#surroundings} ${id}`);
      return this.#runCheck({ tree: treeData(snapshot), command, options, again }, freshFor ? undefined : key);
    });
  }

  async result(snapshot: Snapshot, command: string, options?: RunOptions): Promise<CheckResult> {
    return resultOf(await this.runs(snapshot, command, options));
  }

  /** Works something out once, until the surroundings change. */
  once<T>(id: string, work: () => Promise<T>): Promise<T> {
    const known = (this.#known.get(id) as Promise<T> | undefined) ?? work();
    this.#known.set(id, known);
    return known;
  }

  /** From now on, this command's runners are left alone. */
  stopReading(command: string): void {
    this.#unread.add(command);
  }

  /** Whether the dependencies or the programs have changed since the first run. If so, every run is forgotten. */
  async surroundingsChanged(): Promise<boolean> {
    if (!this.#surroundings) return false;
    const [before, now] = await Promise.all([this.#surroundings, this.#readSurroundings()]);
    if (before === now) return false;
    this.#surroundings = Promise.resolve(now);
    this.#known.clear();
    return true;
  }
}
