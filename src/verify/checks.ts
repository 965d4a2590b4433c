import { type Execution, type PreparedTrees, requireSetup } from '../jobs/prepared-trees.ts';
import type { Journal } from '../journal/journal.ts';
import { checkKey } from '../journal/state.ts';
import { oneLine } from '../support/text.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import type { CheckState } from './records.ts';

/** Stands for the `setup` command among the checks: an effect can break it as it can break any of them. */
export const SETUP = '(setup)';

export const checkName = (command: string): string => (command === SETUP ? 'the setup' : `\`${oneLine(command, 80)}\``);

export interface CheckRun extends Omit<Execution, 'state'> {
  state: CheckState;
}

/** Runs each check once on each tree, and journals it, so that neither blame nor a resume runs it again. */
export class Checks {
  readonly #journal: Journal;
  readonly #stages: PreparedTrees;
  readonly #base: Snapshot;
  readonly #running = new Map<string, Promise<Execution>>();

  constructor(journal: Journal, stages: PreparedTrees, base: Snapshot) {
    this.#journal = journal;
    this.#stages = stages;
    this.#base = base;
  }

  onBase(command: string): Promise<CheckRun> {
    return this.once(this.#base, command);
  }

  once(snapshot: Snapshot, command: string): Promise<CheckRun> {
    return this.#nth(snapshot, command, 0);
  }

  /** A check that passed on the base and does not pass here is run again. Two different answers make it `flaky`. */
  async confirmed(snapshot: Snapshot, command: string): Promise<CheckRun> {
    const [base, first] = await Promise.all([this.onBase(command), this.once(snapshot, command)]);
    if (first.state === 'passed' || base.state !== 'passed') return first;
    const second = await this.#nth(snapshot, command, 1);
    return second.state === first.state ? first : { ...first, state: 'flaky' };
  }

  async #nth(snapshot: Snapshot, command: string, nth: number): Promise<Execution> {
    const key = checkKey(snapshot.tree, command);
    const known = this.#journal.state.checks.get(key)?.[nth];
    if (known) return known;
    const running =
      this.#running.get(`${nth} ${key}`) ??
      this.#stages.use(snapshot, async (stage) => {
        const { setup } = stage;
        if (snapshot === this.#base) requireSetup(stage);
        const execution =
          setup && (command === SETUP || setup.state !== 'passed') ? setup : await this.#stages.check(stage, command);
        this.#journal.record({ type: 'checked', tree: snapshot.tree, command, ...execution });
        return execution;
      });
    this.#running.set(`${nth} ${key}`, running);
    return running;
  }
}
