import { listed } from '../support/text.ts';
import type { DeclaredCheck } from './checks.ts';
import { type CheckResult, checkName } from './checks.ts';
import type { Rejection } from './records.ts';
import { compose, type Submission, withAncestors, without } from './submission.ts';
import type { Verifier } from './verifier.ts';

/** How far back to look for a point at which a check that was red on the base had been mended. */
const MENDED_LOOKBACK = 16;

/** Finds who keeps one check from passing on a combination, in a number of runs that grows with the log of its size. */
export class Blame {
  readonly #verifier: Verifier;
  readonly #check: DeclaredCheck;
  readonly #passedOnBase: boolean;

  constructor(verifier: Verifier, check: DeclaredCheck, base: CheckResult) {
    this.#verifier = verifier;
    this.#check = check;
    this.#passedOnBase = base.state === 'passed';
  }

  async culprits(submissions: readonly Submission[]): Promise<Rejection[]> {
    const owner = submissions.find(({ id }) => id === this.#check.assignment);
    if (this.#passedOnBase) return this.#bisect(submissions);
    if (!owner) return this.#whoUndidTheFix(submissions);
    const own = await this.#run(withAncestors(owner, submissions));
    return own.state === 'passed' ? this.#bisect(submissions) : [this.#failed(owner, own)];
  }

  async #run(submissions: readonly Submission[]): Promise<CheckResult> {
    return this.#verifier.checks.once(await compose(this.#verifier.history, submissions), this.#check.command);
  }

  /** A check that failed on the base is not expected to pass without the submission that owns it. */
  async #passesIfExpected(submissions: readonly Submission[]): Promise<boolean> {
    const expected = this.#passedOnBase || submissions.some(({ id }) => id === this.#check.assignment);
    return !expected || (await this.#run(submissions)).state === 'passed';
  }

  /** A failure is confirmed before anyone is blamed, also in what is left once a culprit is out. */
  async #failsTwice(submissions: readonly Submission[]): Promise<boolean> {
    if (await this.#passesIfExpected(submissions)) return false;
    const { checks, history } = this.#verifier;
    return (await checks.confirmed(await compose(history, submissions), this.#check.command)).state !== 'flaky';
  }

  async #bisect(all: readonly Submission[]): Promise<Rejection[]> {
    const found = new Map<Submission, Rejection>();
    let submissions = all;
    let [passing, failing] = [0, all.length];
    while (await this.#failsTwice(submissions)) {
      while (failing - passing > 1) {
        const middle = (passing + failing) >> 1;
        if (await this.#passesIfExpected(submissions.slice(0, middle))) passing = middle;
        else failing = middle;
      }
      const suspect = submissions[passing];
      if (!suspect) break;
      found.set(suspect, await this.#rejection(suspect, submissions.slice(0, failing)));
      submissions = without(submissions, suspect);
      failing = submissions.length;
    }
    // Effects that pass only together each fail alone. They are not to blame if one other explains the failure.
    for (const [suspect, rejection] of found.size > 1 ? [...found].reverse() : []) {
      if (await this.#passesIfExpected(without(all, suspect))) return [rejection];
    }
    return [...found.values()];
  }

  async #rejection(suspect: Submission, upToIt: readonly Submission[]): Promise<Rejection> {
    const own = this.#passedOnBase ? await this.#run(withAncestors(suspect, upToIt)) : undefined;
    return own && own.state !== 'passed' ? this.#failed(suspect, own) : this.#conflict(suspect, upToIt);
  }

  /** A check of the whole run may be red because the work is not done yet, which is nobody's fault. */
  async #whoUndidTheFix(submissions: readonly Submission[]): Promise<Rejection[]> {
    for (let kept = submissions.length - 1; kept >= Math.max(1, submissions.length - MENDED_LOOKBACK); kept--) {
      const [mended, suspect] = [(await this.#run(submissions.slice(0, kept))).state === 'passed', submissions[kept]];
      if (mended && suspect) return [await this.#conflict(suspect, submissions.slice(0, kept + 1))];
    }
    return [];
  }

  #failed({ id }: Submission, { tail }: CheckResult): Rejection {
    const name = checkName(this.#check.command);
    const detail = this.#passedOnBase
      ? `It breaks ${name}, which passed on the base.`
      : `Its check ${name} does not pass.`;
    return { assignment: id, reason: 'check_failed', detail, tail };
  }

  async #conflict(suspect: Submission, upToIt: readonly Submission[]): Promise<Rejection> {
    const others = upToIt.filter((submission) => submission !== suspect && submission.effect).map(({ id }) => id);
    const detail = `Together with the work of ${listed(others)}, it makes ${checkName(this.#check.command)} fail.`;
    return { assignment: suspect.id, reason: 'conflict', detail, tail: (await this.#run(upToIt)).tail };
  }
}
