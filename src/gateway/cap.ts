import { Budget } from './budget.ts';

/** A time in which a provider takes no request. */
export interface Pause {
  cause: 'quota' | 'provider';
  until: number;
}

export type Admission =
  /** The tokens are set aside under this number until they are charged. */
  | { hold: number }
  /** The request will never fit, for this reason. */
  | { refused: string }
  /** Ask again after a change, or when the pause is over. */
  | { wait: true; pause?: Pause };

/** After `overrun`, every reply in flight has to be cut. */
export type CapNotice = { type: 'changed' } | { type: 'overrun'; detail: string };

/** All that a gateway asks of the token cap. It is all JSON, so the cap may be on another machine. */
export interface Cap {
  /** `provider` is the origin of the upstream. */
  reserve(provider: string, estimate: number): Promise<Admission>;
  /** Sets aside what the reply has cost so far. */
  update(hold: number, tokens: number): void;
  /** Ends a hold with what the request really cost. */
  charge(hold: number, tokens: number): void;
  /** Holds back every request to one provider. */
  pause(provider: string, pause: Pause): void;
  /** Returns the function that ends the listening. */
  listen(listener: (notice: CapNotice) => void): () => void;
}

export interface TokenCapOptions {
  limit: number;
  /** What was spent before a resume. */
  spent?: number;
  /** Makes this a share of another cap: a request has to fit both, and counts against both. */
  within?: TokenCap;
  /** Called when this cap refuses a request or cuts a reply. */
  onReached?: (detail: string) => void;
}

/** One cap over any number of gateways. */
export class TokenCap implements Cap {
  readonly #budget: Budget;
  /** The outermost cap first, and this one last. */
  readonly #caps: TokenCap[];
  readonly #pauses: Map<string, Pause>;
  readonly #onReached?: (detail: string) => void;
  readonly #listeners = new Set<(notice: CapNotice) => void>();
  readonly #holds = new Map<number, number>();
  #holdCount = 0;

  constructor({ limit, spent, within, onReached }: TokenCapOptions) {
    this.#budget = new Budget(within ? "This item's share" : 'The cap', limit, spent);
    this.#caps = within ? [...within.#caps, this] : [this];
    this.#pauses = within ? within.#pauses : new Map();
    this.#onReached = onReached;
  }

  get limit(): number {
    return this.#budget.limit;
  }

  get spent(): number {
    return this.#budget.spent;
  }

  async reserve(provider: string, estimate: number): Promise<Admission> {
    const reached = this.#caps.find((cap) => cap.#budget.fit(estimate) === 'never');
    if (reached) {
      const refused = reached.#budget.tooLittleLeft(estimate);
      reached.#onReached?.(refused);
      return { refused };
    }
    const pause = this.#pauses.get(provider);
    if (pause && pause.until > Date.now()) return { wait: true, pause };
    if (this.#caps.some((cap) => cap.#budget.fit(estimate) === 'later')) return { wait: true };
    const hold = ++this.#holdCount;
    this.#holds.set(hold, estimate);
    for (const cap of this.#caps) cap.#budget.reserve(estimate);
    return { hold };
  }

  update(hold: number, tokens: number): void {
    const reserved = this.#holds.get(hold);
    if (reserved === undefined) return;
    this.#holds.set(hold, tokens);
    for (const cap of this.#caps) cap.#budget.reserve(tokens - reserved);
    this.#cutIfOverrun();
  }

  charge(hold: number, tokens: number): void {
    const reserved = this.#holds.get(hold);
    if (reserved === undefined) return;
    this.#holds.delete(hold);
    for (const cap of this.#caps) cap.#budget.charge(reserved, tokens);
    for (const cap of this.#caps) cap.#notify({ type: 'changed' });
    this.#cutIfOverrun();
  }

  pause(provider: string, pause: Pause): void {
    if (pause.until > (this.#pauses.get(provider)?.until ?? 0)) this.#pauses.set(provider, pause);
  }

  listen(listener: (notice: CapNotice) => void): () => void {
    for (const cap of this.#caps) cap.#listeners.add(listener);
    return () => {
      for (const cap of this.#caps) cap.#listeners.delete(listener);
    };
  }

  #cutIfOverrun(): void {
    const overrun = this.#caps.find((cap) => cap.#budget.overrun && cap.#budget.hasReservations);
    if (!overrun) return;
    const detail = overrun.#budget.repliesCut();
    overrun.#onReached?.(detail);
    overrun.#notify({ type: 'overrun', detail });
  }

  #notify(notice: CapNotice): void {
    for (const listener of this.#listeners) listener(notice);
  }
}
