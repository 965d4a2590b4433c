/** `now`: the request fits. `later`: it may fit once the requests in flight end. `never`: too much is spent already. */
export type Fit = 'now' | 'later' | 'never';

/** A number of counted tokens to spend: the run's cap, or one agent's allowance. */
export class Budget {
  readonly limit: number;
  #spent: number;
  #reserved = 0;

  constructor(limit: number, spent = 0) {
    this.limit = limit;
    this.#spent = spent;
  }

  get spent(): number {
    return this.#spent;
  }

  fit(estimate: number): Fit {
    if (this.#spent + estimate > this.limit) return 'never';
    return this.#spent + this.#reserved + estimate > this.limit ? 'later' : 'now';
  }

  reserve(estimate: number): void {
    this.#reserved += estimate;
  }

  /** Replaces a reservation with what the request really cost. */
  charge(estimate: number, counted: number): void {
    this.#reserved -= estimate;
    this.#spent += counted;
  }
}
