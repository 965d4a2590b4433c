import { grouped } from '../support/text.ts';

/** `now`: the request fits. `later`: it may fit once the requests in flight end. `never`: too much is spent already. */
export type Fit = 'now' | 'later' | 'never';

/**
 * How far replies in flight may take a budget past its limit before they are cut. Nobody knows a reply's length before
 * it ends. A cost that the provider shows only afterwards, such as reasoning that it does not stream, can add to this.
 */
const MARGIN = 0.1;

/** A number of counted tokens to spend: a cap, a share of one, or one agent's allowance. */
export class Budget {
  readonly limit: number;
  readonly #name: string;
  #spent: number;
  #reserved = 0;

  /** `name` starts the sentences that say why it refused. */
  constructor(name: string, limit: number, spent = 0) {
    this.#name = name;
    this.limit = limit;
    this.#spent = spent;
  }

  get spent(): number {
    return this.#spent;
  }

  /** Whether what is spent, with what the requests in flight have cost so far, passes the limit by the margin. */
  get overrun(): boolean {
    return this.#spent + this.#reserved > this.limit * (1 + MARGIN);
  }

  get hasReservations(): boolean {
    return this.#reserved > 0;
  }

  fit(estimate: number): Fit {
    if (this.#spent + estimate > this.limit) return 'never';
    return this.#spent + this.#reserved + estimate > this.limit ? 'later' : 'now';
  }

  reserve(tokens: number): void {
    this.#reserved += tokens;
  }

  /** Replaces a reservation with what the request really cost. */
  charge(reserved: number, counted: number): void {
    this.#reserved -= reserved;
    this.#spent += counted;
  }

  tooLittleLeft(estimate: number): string {
    const [total, used, next] = [this.limit, this.#spent, estimate].map(grouped);
    return `${this.#name} of ${total} tokens is reached: ${used} are spent, and the next request needs about ${next}.`;
  }

  repliesCut(): string {
    return `${this.#name} of ${grouped(this.limit)} tokens was passed by a tenth, so the replies in flight were cut.`;
  }
}
