import { grouped } from '../support/text.ts';
import { Budget } from './budget.ts';
import type { AdmissionRequest, GatewayOptions, Halt, RefusalCause } from './contract.ts';
import { Estimator } from './estimator.ts';
import { countedTokens, type HaltCause } from './events.ts';
import type { Charge } from './meter.ts';
import type { Prompt } from './prompt.ts';
import type { Records } from './records.ts';

/** Timers stand still while a laptop sleeps, so a long pause looks at the wall clock this often. */
const CLOCK_CHECK_MS = 1000;

export interface Refusal {
  cause: RefusalCause;
  detail: string;
}

/** One admitted agent, with its sub-agents. */
export interface AgentBudget extends AdmissionRequest {
  budget: Budget;
  refusal?: Refusal;
}

/** A request that was let through. It holds its estimate of the budget until it is settled. */
export interface Ticket {
  estimate: number;
  /** Only the first call counts. `whole` says that the provider answered the request to the end. */
  settle(charge: Charge, whole: boolean): void;
}

/** A request that asks to be let through. */
export interface Arrival {
  account: AgentBudget;
  prompt: Prompt;
  /** The origin of the upstream. */
  provider: string;
  signal: AbortSignal;
}

function tooLittleLeft(name: string, { limit, spent }: Budget, estimate: number): string {
  const [total, used, next] = [limit, spent, estimate].map(grouped);
  return `${name} of ${total} tokens is reached: ${used} are spent, and the next request needs about ${next}.`;
}

/** Decides when each model request may go: by the cap, the agent's allowance, a provider's pause and a halt. */
export class Gate {
  readonly #options: GatewayOptions;
  readonly #records: Records;
  readonly #budget: Budget;
  readonly #estimator: Estimator;
  readonly #pausedUntil = new Map<string, number>();
  readonly #waiting = new Set<() => void>();
  #halted = false;
  #shut: Halt | undefined;
  #requests = 0;

  constructor(options: GatewayOptions, records: Records) {
    this.#options = options;
    this.#records = records;
    this.#budget = new Budget(options.maxTokens, options.spent);
    this.#estimator = new Estimator(records.earlierTurns());
  }

  /** Waits until the request may go or is refused. Gives nothing when the agent stopped waiting. */
  async enter(arrival: Arrival): Promise<Ticket | Refusal | undefined> {
    const { account, prompt, provider, signal } = arrival;
    while (!signal.aborted) {
      const estimate = this.#estimator.estimate(prompt);
      const refusal = this.refusalOf(account) ?? this.#overBudget(account, estimate);
      if (refusal) return this.#refuse(account, refusal);
      const pause = (this.#pausedUntil.get(provider) ?? 0) - Date.now();
      const fits = [this.#budget, account.budget].every((budget) => budget.fit(estimate) === 'now');
      if (fits && pause <= 0) return this.#letThrough(arrival, estimate);
      await this.#change(signal, pause > 0 ? Math.min(pause, CLOCK_CHECK_MS) : undefined);
    }
    return undefined;
  }

  /** Why nothing more of this agent's may go, whatever it costs. */
  refusalOf(account: AgentBudget): Refusal | undefined {
    return account.refusal ?? this.#shut;
  }

  /** Holds back every agent's requests to one provider. */
  pause(provider: string, cause: 'quota' | 'provider', until: number): void {
    if (until <= (this.#pausedUntil.get(provider) ?? 0)) return;
    this.#pausedUntil.set(provider, until);
    this.#records.paused(cause, until);
  }

  /** After the cap, requests that still fit go on. After any other cause, none does. */
  halt(cause: HaltCause, detail: string): void {
    if (cause !== 'token_cap') this.#shut ??= { cause, detail };
    this.#wake();
    if (this.#halted) return;
    this.#halted = true;
    this.#options.onHalt({ cause, detail });
  }

  #overBudget(account: AgentBudget, estimate: number): Refusal | undefined {
    if (this.#budget.fit(estimate) === 'never') {
      return { cause: 'token_cap', detail: tooLittleLeft('The cap', this.#budget, estimate) };
    }
    if (account.budget.fit(estimate) !== 'never') return undefined;
    return { cause: 'allowance', detail: tooLittleLeft("This agent's allowance", account.budget, estimate) };
  }

  #refuse(account: AgentBudget, refusal: Refusal): Refusal {
    account.refusal = refusal;
    this.#records.refused(account.caller, refusal.cause);
    if (refusal.cause === 'token_cap') this.halt(refusal.cause, refusal.detail);
    this.#wake();
    return refusal;
  }

  #letThrough({ account, prompt }: Arrival, estimate: number): Ticket {
    const request = ++this.#requests;
    const budgets = [this.#budget, account.budget];
    this.#records.forwarded(request, account.caller, prompt, estimate);
    for (const budget of budgets) budget.reserve(estimate);
    let settled = false;
    const settle = (charge: Charge, whole: boolean): void => {
      if (settled) return;
      settled = true;
      for (const budget of budgets) budget.settle(estimate, countedTokens(charge.usage));
      if (whole) this.#estimator.remember(prompt, charge.usage.input - charge.usage.cached);
      this.#wake();
      this.#records.settled(request, account.caller, charge, whole ? prompt : undefined);
    };
    return { estimate, settle };
  }

  #change(signal: AbortSignal, timeout: number | undefined): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', wake);
        this.#waiting.delete(wake);
        resolve();
      };
      const timer = timeout === undefined ? undefined : setTimeout(wake, timeout);
      signal.addEventListener('abort', wake);
      this.#waiting.add(wake);
    });
  }

  /** Waits a turn, so that a halt or a pause that follows a settlement is in place before anyone looks again. */
  #wake(): void {
    if (this.#waiting.size === 0) return;
    setImmediate(() => {
      for (const wake of this.#waiting) wake();
    });
  }
}
