import { changeDigest } from '../app/verify/change-digest.ts';
import type { Verification } from '../app/verify/schema.ts';
import { type VerifyInput, verifyChange } from '../app/verify/verify-change.ts';
import { findRepository } from '../workspace/git/repository.ts';
import { within } from './patience.ts';

type Question = Omit<VerifyInput, 'signal'>;

/** A verification that takes longer than one call goes on, and the next call takes it up if it asks about the same change. */
export class SlowVerification {
  #current?: { key: string; controller: AbortController; result: Promise<Verification> };

  /** Undefined if there is no answer yet. */
  async ask(question: Question, seconds: number): Promise<Verification | undefined> {
    const key = JSON.stringify([
      question,
      await changeDigest(await findRepository(), question.ref, question.settings.base),
    ]);
    if (this.#current?.key !== key) {
      this.cancel();
      const controller = new AbortController();
      this.#current = { key, controller, result: verifyChange({ ...question, signal: controller.signal }) };
    }
    const current = this.#current;
    const hasEnded = await within(seconds, Promise.allSettled([current.result]));
    if (!hasEnded) return undefined;
    if (this.#current === current) this.#current = undefined;
    return current.result;
  }

  cancel(): void {
    this.#current?.controller.abort();
    this.#current = undefined;
  }
}
