import { type CheckJob, type CheckRun, SETUP, treeData } from '../jobs/job.ts';
import { oneLine } from '../support/text.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import type { CheckReport, CheckState } from './records.ts';

export const checkName = (command: string): string => (command === SETUP ? 'the setup' : `\`${oneLine(command, 80)}\``);

export type DeclaredCheck = Pick<CheckReport, 'command' | 'assignment' | 'source'>;

/** Runs a check for the `nth` time, from 0, on that tree. It may answer from what it has stored. */
export type RunCheck = (job: CheckJob, nth: number) => Promise<CheckRun>;

/** What one or more runs of a check on one tree come to. */
export interface CheckResult extends Omit<CheckRun, 'state'> {
  state: CheckState;
}

/** Asks for each run of a check on a tree only once, however many need its answer. */
export class Checks {
  readonly #base: Snapshot;
  readonly #runCheck: RunCheck;
  readonly #runs = new Map<string, Promise<CheckRun>>();

  constructor(base: Snapshot, runCheck: RunCheck) {
    this.#base = base;
    this.#runCheck = runCheck;
  }

  onBase(command: string): Promise<CheckResult> {
    return this.once(this.#base, command);
  }

  once(snapshot: Snapshot, command: string): Promise<CheckResult> {
    return this.#nth(snapshot, command, 0);
  }

  /** A check that passed on the base and does not pass here is run again. Two different answers make it `flaky`. */
  async confirmed(snapshot: Snapshot, command: string): Promise<CheckResult> {
    const [base, first] = await Promise.all([this.onBase(command), this.once(snapshot, command)]);
    if (first.state === 'passed' || base.state !== 'passed') return first;
    const second = await this.#nth(snapshot, command, 1);
    return second.state === first.state ? first : { ...first, state: 'flaky' };
  }

  #nth(snapshot: Snapshot, command: string, nth: number): Promise<CheckRun> {
    const key = `${nth} ${snapshot.tree} ${command}`;
    const run = this.#runs.get(key) ?? this.#runCheck({ tree: treeData(snapshot), command }, nth);
    this.#runs.set(key, run);
    return run;
  }
}
