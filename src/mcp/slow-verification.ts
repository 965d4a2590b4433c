import { changeDigest } from '../app/verify/change-digest.ts';
import type { Verification } from '../app/verify/schema.ts';
import { type VerifyInput, verifyChange } from '../app/verify/verify-change.ts';
import { findRepository } from '../workspace/git/repository.ts';
import { within } from './time-limits.ts';

type Question = Omit<VerifyInput, 'signal'>;

interface Going {
  change?: string;
  controller: AbortController;
  result: Promise<Verification>;
}

/** A verification that takes longer than one call goes on, and the next call takes it up if it asks about the same change. */
export class SlowVerification {
  /** By their question, since an agent may ask several at once. */
  readonly #going = new Map<string, Going>();

  /** Undefined if there is no answer yet. */
  async ask(question: Question, seconds: number): Promise<Verification | undefined> {
    const key = JSON.stringify(question);
    const change = await changeDigest(await findRepository(), question.ref, question.settings.base);
    let going = this.#going.get(key);
    if (!going || going.change !== change) {
      going?.controller.abort();
      const controller = new AbortController();
      going = { change, controller, result: verifyChange({ ...question, signal: controller.signal }) };
      this.#going.set(key, going);
    }
    const hasEnded = await within(seconds, Promise.allSettled([going.result]));
    if (!hasEnded) return undefined;
    if (this.#going.get(key) === going) this.#going.delete(key);
    return going.result;
  }

  cancel(): void {
    for (const { controller } of this.#going.values()) controller.abort();
  }
}
