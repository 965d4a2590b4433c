import type { DeclaredCheck } from '../journal/declared-checks.ts';
import { listed } from '../support/text.ts';
import { type CheckRun, checkName } from './checks.ts';
import type { Rejection } from './records.ts';
import { alone, compose, type Submission, type Witness, without } from './submission.ts';

/** How far back to look for a point at which a check that was red on the base had been mended. */
const MENDED_LOOKBACK = 16;

/** Finds who keeps one check from passing on a combination, in a number of runs that grows with the log of its size. */
export class Blame {
  readonly #witness: Witness;
  readonly #check: DeclaredCheck;
  readonly #green: boolean;

  constructor(witness: Witness, check: DeclaredCheck, base: CheckRun) {
    this.#witness = witness;
    this.#check = check;
    this.#green = base.state === 'passed';
  }

  async culprits(pieces: readonly Submission[]): Promise<Rejection[]> {
    const owner = pieces.find(({ id }) => id === this.#check.assignment);
    if (this.#green) return this.#breakers(pieces);
    if (!owner) return this.#undoer(pieces);
    const own = await this.#run(alone(owner, pieces));
    return own.state === 'passed' ? this.#breakers(pieces) : [this.#failed(owner, own)];
  }

  async #run(pieces: readonly Submission[]): Promise<CheckRun> {
    return this.#witness.checks.once(await compose(this.#witness.history, pieces), this.#check.command);
  }

  /** A check that was red on the base is not expected to pass without its owner. */
  async #holds(pieces: readonly Submission[]): Promise<boolean> {
    const expected = this.#green || pieces.some(({ id }) => id === this.#check.assignment);
    return !expected || (await this.#run(pieces)).state === 'passed';
  }

  /** What is left once a culprit is out gets its second run too, before one more is blamed. */
  async #failsTwice(pieces: readonly Submission[]): Promise<boolean> {
    if (await this.#holds(pieces)) return false;
    const { checks, history } = this.#witness;
    return (await checks.confirmed(await compose(history, pieces), this.#check.command)).state !== 'flaky';
  }

  async #breakers(all: readonly Submission[]): Promise<Rejection[]> {
    const found = new Map<Submission, Rejection>();
    let pieces = all;
    let [holding, failing] = [0, all.length];
    while (await this.#failsTwice(pieces)) {
      while (failing - holding > 1) {
        const middle = (holding + failing) >> 1;
        if (await this.#holds(pieces.slice(0, middle))) holding = middle;
        else failing = middle;
      }
      const suspect = pieces[holding];
      if (!suspect) break;
      found.set(suspect, await this.#judge(suspect, pieces.slice(0, failing)));
      pieces = without(pieces, suspect);
      failing = pieces.length;
    }
    // Effects that pass only together each fail alone. They are not to blame if one other explains the failure.
    for (const [suspect, rejection] of found.size > 1 ? [...found].reverse() : []) {
      if (await this.#holds(without(all, suspect))) return [rejection];
    }
    return [...found.values()];
  }

  async #judge(suspect: Submission, upToIt: readonly Submission[]): Promise<Rejection> {
    const own = this.#green ? await this.#run(alone(suspect, upToIt)) : undefined;
    return own && own.state !== 'passed' ? this.#failed(suspect, own) : this.#conflict(suspect, upToIt);
  }

  /** A check of the whole run may be red because the work is not done yet, which is nobody's fault. */
  async #undoer(pieces: readonly Submission[]): Promise<Rejection[]> {
    for (let kept = pieces.length - 1; kept >= Math.max(1, pieces.length - MENDED_LOOKBACK); kept--) {
      const [mended, suspect] = [(await this.#run(pieces.slice(0, kept))).state === 'passed', pieces[kept]];
      if (mended && suspect) return [await this.#conflict(suspect, pieces.slice(0, kept + 1))];
    }
    return [];
  }

  #failed({ id }: Submission, { tail }: CheckRun): Rejection {
    const name = checkName(this.#check.command);
    const detail = this.#green ? `It breaks ${name}, which passed on the base.` : `Its check ${name} does not pass.`;
    return { assignment: id, reason: 'check_failed', detail, tail };
  }

  async #conflict(suspect: Submission, upToIt: readonly Submission[]): Promise<Rejection> {
    const others = upToIt.filter((piece) => piece !== suspect && piece.effect).map(({ id }) => id);
    const detail = `Together with the work of ${listed(others)}, it makes ${checkName(this.#check.command)} fail.`;
    return { assignment: suspect.id, reason: 'conflict', detail, tail: (await this.#run(upToIt)).tail };
  }
}
