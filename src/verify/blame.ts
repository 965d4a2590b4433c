import { listed } from '../support/text.ts';
import type { CheckResult } from './check-result.ts';
import { checkName, type RunOptions } from './checks.ts';
import { treeToCheck } from './dependencies.ts';
import type { Rejection } from './records.ts';
import { type Submission, withAncestors, without } from './submission.ts';
import type { Verifier } from './verifier.ts';

/** How far back to look for a point at which a check that was red on the base had been mended. */
const MENDED_LOOKBACK = 16;

/** Something that a check should show, and that the whole combination is known not to. */
export interface Expectation {
  command: string;
  options: RunOptions;
  /** The base meets it. Otherwise only its `owner`, or the work as a whole, is expected to. */
  metOnBase: boolean;
  owner?: string | null;
  /** The combination's own result. */
  failure: CheckResult;
  isMet(result: CheckResult): boolean;
  /** What to tell one who fails it alone. */
  rejection(result: CheckResult): Omit<Rejection, 'assignment'>;
}

/** Finds who keeps a combination from meeting an expectation, in a number of runs that grows with the log of its size. */
export class Blame {
  readonly #verifier: Verifier;
  readonly #expectation: Expectation;
  readonly #all: readonly Submission[];

  constructor(verifier: Verifier, expectation: Expectation, submissions: readonly Submission[]) {
    this.#verifier = verifier;
    this.#expectation = expectation;
    this.#all = submissions.filter(({ effect, id }) => effect || id === expectation.owner);
  }

  async culprits(): Promise<Rejection[]> {
    const owner = this.#all.find(({ id }) => id === this.#expectation.owner);
    if (this.#expectation.metOnBase) return this.#bisect();
    if (!owner) return this.#whoUndidTheFix();
    const own = await this.#run(withAncestors(owner, this.#all));
    return this.#expectation.isMet(own)
      ? this.#bisect()
      : [{ assignment: owner.id, ...this.#expectation.rejection(own) }];
  }

  async #run(submissions: readonly Submission[], freshFor?: string): Promise<CheckResult> {
    const { command, options, failure } = this.#expectation;
    if (submissions.length === this.#all.length) return failure;
    const tree = await treeToCheck(this.#verifier, submissions);
    return this.#verifier.checks.result(tree, command, { ...options, ...(freshFor && { freshFor }) });
  }

  async #passesIfExpected(submissions: readonly Submission[], freshFor?: string): Promise<boolean> {
    const { metOnBase, owner } = this.#expectation;
    const isExpected = metOnBase ? submissions.length > 0 : submissions.some(({ id }) => id === owner);
    return !isExpected || this.#expectation.isMet(await this.#run(submissions, freshFor));
  }

  /** What is left once a culprit is out has to fail twice before one more is blamed. */
  async #failsTwice(submissions: readonly Submission[]): Promise<boolean> {
    return !(await this.#passesIfExpected(submissions)) && !(await this.#passesIfExpected(submissions, 'doubt'));
  }

  async #bisect(): Promise<Rejection[]> {
    const found = new Map<Submission, Rejection>();
    let submissions = this.#all;
    let [passing, failing] = [0, submissions.length];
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
      if (await this.#passesIfExpected(without(this.#all, suspect))) return [rejection];
    }
    return [...found.values()];
  }

  async #rejection(suspect: Submission, upToIt: readonly Submission[]): Promise<Rejection> {
    const expectation = this.#expectation;
    const own = expectation.metOnBase ? await this.#run(withAncestors(suspect, upToIt)) : undefined;
    if (!own || expectation.isMet(own)) return this.#conflict(suspect, upToIt);
    return { assignment: suspect.id, ...expectation.rejection(own) };
  }

  /** A check of the whole run may be red because the work is not done yet, which is nobody's fault. */
  async #whoUndidTheFix(): Promise<Rejection[]> {
    const all = this.#all;
    for (let kept = all.length - 1; kept >= Math.max(1, all.length - MENDED_LOOKBACK); kept--) {
      const suspect = all[kept];
      const wasMended = this.#expectation.isMet(await this.#run(all.slice(0, kept)));
      if (wasMended && suspect) return [await this.#conflict(suspect, all.slice(0, kept + 1))];
    }
    return [];
  }

  async #conflict(suspect: Submission, upToIt: readonly Submission[]): Promise<Rejection> {
    const others = upToIt.filter((submission) => submission !== suspect && submission.effect).map(({ id }) => id);
    const detail = `Together with the work of ${listed(others)}, it makes ${checkName(this.#expectation.command)} fail.`;
    const { tail } = this.#expectation.rejection(await this.#run(upToIt));
    return { assignment: suspect.id, reason: 'conflict', detail, tail };
  }
}
