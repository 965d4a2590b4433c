import { Budget } from './budget.ts';
import type { Admission, CapNotice, Pause } from './cap.ts';
import type {
  AgentBudget,
  EndpointOptions,
  GatewayOptions,
  Halt,
  ModelRequest,
  Refusal,
  Reservation,
} from './contract.ts';
import { Estimator } from './estimator.ts';
import { countedTokens, type HaltCause } from './events.ts';
import type { Cost } from './meter.ts';
import type { Recorder } from './recorder.ts';

/** Timers stand still while a laptop sleeps, so a long pause looks at the wall clock this often. */
const CLOCK_CHECK_MS = 1000;

export function agentBudget<Agent extends Pick<EndpointOptions, 'caller' | 'allowance'>>(
  agent: Agent,
): Agent & AgentBudget {
  return { ...agent, budget: new Budget("This agent's allowance", agent.allowance ?? Number.POSITIVE_INFINITY) };
}

/** Their agents are refused too, so that no retry pays again. */
function cutReplies(requests: readonly ModelRequest[], refusal: Refusal): void {
  for (const { agent, cut } of requests) {
    agent.refusal ??= refusal;
    cut();
  }
}

/** Decides when each model request may go: by the cap, the agent's allowance, a provider's pause and a halt. */
export class Limiter {
  readonly #options: GatewayOptions;
  readonly #recorder: Recorder;
  readonly #estimator: Estimator;
  /** The end of each provider's latest pause that is in this gateway's records. */
  readonly #pausedUntil = new Map<string, number>();
  readonly #wakers = new Set<() => void>();
  readonly #inFlight = new Set<ModelRequest>();
  readonly #stopListening: () => void;
  #changes = 0;
  #halted = false;
  #closedBy: Halt | undefined;
  #requests = 0;

  constructor(options: GatewayOptions, recorder: Recorder) {
    this.#options = options;
    this.#recorder = recorder;
    this.#estimator = new Estimator(recorder.earlierRequests());
    this.#stopListening = options.cap.listen((notice) => this.#onNotice(notice));
  }

  /** Waits until the request may go or is refused. Gives nothing when the agent stopped waiting. */
  async reserve(request: ModelRequest): Promise<Reservation | Refusal | undefined> {
    const { agent, prompt, provider, signal } = request;
    const { cap } = this.#options;
    while (!signal.aborted) {
      const refusal = this.refusalOf(agent);
      if (refusal) return this.#refuse(agent, refusal);
      const changesBefore = this.#changes;
      const estimate = this.#estimator.estimate(prompt);
      const admission: Admission =
        agent.budget.fit(estimate) === 'later' ? { wait: true } : await cap.reserve(provider, estimate);
      if ('refused' in admission) return this.#refuse(agent, { cause: 'token_cap', detail: admission.refused });

      // Anything may have happened while the cap answered.
      const fit = agent.budget.fit(estimate);
      if ('hold' in admission) {
        const mayGo = fit === 'now' && !signal.aborted && !this.refusalOf(agent);
        if (mayGo) return this.#forward(request, estimate, admission.hold);
        cap.charge(admission.hold, 0);
      }
      if (fit === 'never')
        return this.#refuse(agent, { cause: 'allowance', detail: agent.budget.tooLittleLeft(estimate) });
      if ('wait' in admission && changesBefore === this.#changes && !signal.aborted) {
        if (admission.pause) this.#recordPause(provider, admission.pause);
        await this.#waitForChange(signal, admission.pause);
      }
    }
    return undefined;
  }

  /** Why all further requests of this agent are refused, even free ones. */
  refusalOf(agent: AgentBudget): Refusal | undefined {
    return agent.refusal ?? this.#closedBy;
  }

  /** Holds back every agent's requests to one provider. */
  pause(provider: string, cause: Pause['cause'], until: number): void {
    this.#options.cap.pause(provider, { cause, until });
    this.#recordPause(provider, { cause, until });
  }

  /** After the cap, requests that still fit go on. After any other cause, none does. */
  halt(cause: HaltCause, detail: string): void {
    if (cause !== 'token_cap') this.#closedBy ??= { cause, detail };
    this.#wake();
    if (this.#halted) return;
    this.#halted = true;
    this.#options.onHalt({ cause, detail });
  }

  close(): void {
    this.#stopListening();
  }

  #recordPause(provider: string, { cause, until }: Pause): void {
    if (until <= (this.#pausedUntil.get(provider) ?? 0)) return;
    this.#pausedUntil.set(provider, until);
    this.#recorder.paused(cause, until);
  }

  #onNotice(notice: CapNotice): void {
    if (notice.type === 'changed') return this.#wake();
    const requests = [...this.#inFlight];
    cutReplies(requests, { cause: 'token_cap', detail: notice.detail });
    if (requests.length > 0) this.halt('token_cap', notice.detail);
  }

  #refuse(agent: AgentBudget, refusal: Refusal): Refusal {
    agent.refusal = refusal;
    this.#recorder.refused(agent.caller, refusal.cause);
    if (refusal.cause === 'token_cap') this.halt(refusal.cause, refusal.detail);
    this.#wake();
    return refusal;
  }

  #forward(request: ModelRequest, estimate: number, hold: number): Reservation {
    const { agent, prompt } = request;
    const { cap } = this.#options;
    const number = ++this.#requests;
    try {
      this.#recorder.forwarded(number, agent.caller, prompt, estimate);
    } catch (error) {
      cap.charge(hold, 0);
      throw error;
    }
    this.#inFlight.add(request);
    let reserved = estimate;
    agent.budget.reserve(reserved);

    const update = (cost: Cost): void => {
      const soFar = Math.max(estimate, countedTokens(cost.usage));
      agent.budget.reserve(soFar - reserved);
      reserved = soFar;
      cap.update(hold, soFar);
      this.#cutIfOverAllowance(agent);
    };
    let charged = false;
    const charge = (cost: Cost, complete: boolean): void => {
      if (charged) return;
      charged = true;
      this.#inFlight.delete(request);
      agent.budget.charge(reserved, countedTokens(cost.usage));
      cap.charge(hold, countedTokens(cost.usage));
      if (complete) this.#estimator.remember(prompt, cost.usage.input - cost.usage.cached);
      this.#wake();
      this.#recorder.charged(number, agent.caller, cost, complete ? prompt : undefined);
      this.#cutIfOverAllowance(agent);
    };
    return { thread: prompt.thread, estimate, update, charge };
  }

  #cutIfOverAllowance(spender: AgentBudget): void {
    if (!spender.budget.overrun) return;
    const requests = [...this.#inFlight].filter(({ agent }) => agent === spender);
    cutReplies(requests, { cause: 'allowance', detail: spender.budget.repliesCut() });
  }

  #waitForChange(signal: AbortSignal, pause: Pause | undefined): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', wake);
        this.#wakers.delete(wake);
        resolve();
      };
      const timer = pause && setTimeout(wake, Math.min(pause.until - Date.now(), CLOCK_CHECK_MS));
      signal.addEventListener('abort', wake);
      this.#wakers.add(wake);
    });
  }

  /** Wakes the waiting requests on the next tick, so that they see a halt or a pause that follows a charge. */
  #wake(): void {
    this.#changes++;
    if (this.#wakers.size === 0) return;
    setImmediate(() => {
      for (const wake of this.#wakers) wake();
    });
  }
}
