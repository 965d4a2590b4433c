import { grouped } from '../support/text.ts';
import { Budget } from './budget.ts';
import type { EndpointOptions, GatewayOptions, Halt, RefusalCause } from './contract.ts';
import { Estimator } from './estimator.ts';
import { countedTokens, type HaltCause } from './events.ts';
import type { Cost } from './meter.ts';
import type { PromptInfo } from './prompt.ts';
import type { Recorder } from './recorder.ts';

/** Timers stand still while a laptop sleeps, so a long pause looks at the wall clock this often. */
const CLOCK_CHECK_MS = 1000;

export interface Refusal {
  cause: RefusalCause;
  detail: string;
}

/** One agent's allowance, which its sub-agents share. */
export interface AgentBudget extends EndpointOptions {
  budget: Budget;
  refusal?: Refusal;
}

/** The tokens that are set aside for a request in flight, until its real cost is charged. */
export interface Reservation {
  thread: string;
  estimate: number;
  /** Sets aside what the reply has cost so far. If that overruns a budget, its replies in flight are cut. */
  update(cost: Cost): void;
  /** Only the first call counts. `complete` says that the provider answered the request to the end. */
  charge(cost: Cost, complete: boolean): void;
}

/** A request that costs tokens. */
export interface ModelRequest {
  agent: AgentBudget;
  prompt: PromptInfo;
  /** The origin of the upstream. */
  provider: string;
  signal: AbortSignal;
  /** Breaks off the request and its reply. */
  cut: () => void;
}

function tooLittleLeft(name: string, { limit, spent }: Budget, estimate: number): string {
  const [total, used, next] = [limit, spent, estimate].map(grouped);
  return `${name} of ${total} tokens is reached: ${used} are spent, and the next request needs about ${next}.`;
}

function repliesCut(name: string, { limit }: Budget): string {
  return `${name} of ${grouped(limit)} tokens was passed by a tenth, so the replies in flight were cut.`;
}

/** Decides when each model request may go: by the cap, the agent's allowance, a provider's pause and a halt. */
export class Limiter {
  readonly #options: GatewayOptions;
  readonly #recorder: Recorder;
  readonly #budget: Budget;
  readonly #estimator: Estimator;
  readonly #pausedUntil = new Map<string, number>();
  readonly #wakers = new Set<() => void>();
  readonly #inFlight = new Set<ModelRequest>();
  #halted = false;
  #closedBy: Halt | undefined;
  #requests = 0;

  constructor(options: GatewayOptions, recorder: Recorder) {
    this.#options = options;
    this.#recorder = recorder;
    this.#budget = new Budget(options.maxTokens, options.spent);
    this.#estimator = new Estimator(recorder.earlierRequests());
  }

  /** Waits until the request may go or is refused. Gives nothing when the agent stopped waiting. */
  async reserve(request: ModelRequest): Promise<Reservation | Refusal | undefined> {
    const { agent, prompt, provider, signal } = request;
    while (!signal.aborted) {
      const estimate = this.#estimator.estimate(prompt);
      const refusal = this.refusalOf(agent) ?? this.#overBudget(agent, estimate);
      if (refusal) return this.#refuse(agent, refusal);
      const pause = (this.#pausedUntil.get(provider) ?? 0) - Date.now();
      const fits = [this.#budget, agent.budget].every((budget) => budget.fit(estimate) === 'now');
      if (fits && pause <= 0) return this.#forward(request, estimate);
      await this.#waitForChange(signal, pause > 0 ? Math.min(pause, CLOCK_CHECK_MS) : undefined);
    }
    return undefined;
  }

  /** Why all further requests of this agent are refused, even free ones. */
  refusalOf(agent: AgentBudget): Refusal | undefined {
    return agent.refusal ?? this.#closedBy;
  }

  /** Holds back every agent's requests to one provider. */
  pause(provider: string, cause: 'quota' | 'provider', until: number): void {
    if (until <= (this.#pausedUntil.get(provider) ?? 0)) return;
    this.#pausedUntil.set(provider, until);
    this.#recorder.paused(cause, until);
  }

  /** After the cap, requests that still fit go on. After any other cause, none does. */
  halt(cause: HaltCause, detail: string): void {
    if (cause !== 'token_cap') this.#closedBy ??= { cause, detail };
    this.#wake();
    if (this.#halted) return;
    this.#halted = true;
    this.#options.onHalt({ cause, detail });
  }

  #overBudget(agent: AgentBudget, estimate: number): Refusal | undefined {
    if (this.#budget.fit(estimate) === 'never') {
      return { cause: 'token_cap', detail: tooLittleLeft('The cap', this.#budget, estimate) };
    }
    if (agent.budget.fit(estimate) !== 'never') return undefined;
    return { cause: 'allowance', detail: tooLittleLeft("This agent's allowance", agent.budget, estimate) };
  }

  #refuse(agent: AgentBudget, refusal: Refusal): Refusal {
    agent.refusal = refusal;
    this.#recorder.refused(agent.caller, refusal.cause);
    if (refusal.cause === 'token_cap') this.halt(refusal.cause, refusal.detail);
    this.#wake();
    return refusal;
  }

  #forward(request: ModelRequest, estimate: number): Reservation {
    const { agent, prompt } = request;
    const number = ++this.#requests;
    const budgets = [this.#budget, agent.budget];
    this.#recorder.forwarded(number, agent.caller, prompt, estimate);
    this.#inFlight.add(request);
    let reserved = estimate;
    for (const budget of budgets) budget.reserve(reserved);

    const update = (cost: Cost): void => {
      const soFar = Math.max(estimate, countedTokens(cost.usage));
      for (const budget of budgets) budget.reserve(soFar - reserved);
      reserved = soFar;
      this.#cutIfOverrun(agent);
    };
    let charged = false;
    const charge = (cost: Cost, complete: boolean): void => {
      if (charged) return;
      charged = true;
      this.#inFlight.delete(request);
      for (const budget of budgets) budget.charge(reserved, countedTokens(cost.usage));
      if (complete) this.#estimator.remember(prompt, cost.usage.input - cost.usage.cached);
      this.#wake();
      this.#recorder.charged(number, agent.caller, cost, complete ? prompt : undefined);
      this.#cutIfOverrun(agent);
    };
    return { thread: prompt.thread, estimate, update, charge };
  }

  /** Cuts the replies that draw on an overrun budget, and refuses their agents so that no retry pays again. */
  #cutIfOverrun(spender: AgentBudget): void {
    const capIsOverrun = this.#budget.overrun;
    if (!capIsOverrun && !spender.budget.overrun) return;
    const refusal: Refusal = capIsOverrun
      ? { cause: 'token_cap', detail: repliesCut('The cap', this.#budget) }
      : { cause: 'allowance', detail: repliesCut("This agent's allowance", spender.budget) };
    const requests = [...this.#inFlight].filter(({ agent }) => capIsOverrun || agent === spender);
    for (const { agent, cut } of requests) {
      agent.refusal ??= refusal;
      cut();
    }
    if (capIsOverrun && requests.length > 0) this.halt('token_cap', refusal.detail);
  }

  #waitForChange(signal: AbortSignal, timeout: number | undefined): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', wake);
        this.#wakers.delete(wake);
        resolve();
      };
      const timer = timeout === undefined ? undefined : setTimeout(wake, timeout);
      signal.addEventListener('abort', wake);
      this.#wakers.add(wake);
    });
  }

  /** Wakes the waiting requests on the next tick, so that they see a halt or a pause that follows a charge. */
  #wake(): void {
    if (this.#wakers.size === 0) return;
    setImmediate(() => {
      for (const wake of this.#wakers) wake();
    });
  }
}
