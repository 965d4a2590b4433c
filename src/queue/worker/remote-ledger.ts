import type { Ledger, ModelRequest, Refusal, Reservation } from '../../gateway/contract.ts';
import { countedTokens } from '../../gateway/events.ts';
import { findDenial, type Policy } from '../../policy/policy.ts';
import { ignore } from '../connection.ts';
import type { LineToRun } from '../protocol.ts';

/** A reply is read no further ahead of what the run knows, so a slow line cannot take it past the cap. */
const MOST_UNCONFIRMED_TOKENS = 500;

/** A worker's gateway spends nothing that the run has not granted, so without the run it spends nothing. */
export class RemoteLedger {
  readonly #line: LineToRun;
  readonly #policy?: Policy;
  readonly #inFlight = new Map<number, ModelRequest>();
  #requests = 0;

  /** `policy` is the worker's own, which holds beside the run's. */
  constructor(line: LineToRun, policy: Policy | undefined) {
    this.#line = line;
    this.#policy = policy;
    line.broken.addEventListener('abort', () => {
      for (const request of this.#inFlight.keys()) this.cut(request, undefined);
    });
  }

  get ledger(): Ledger {
    const line = this.#line;
    return {
      limiter: {
        reserve: (request) => this.#reserve(request),
        refusalOf: (agent) => agent.refusal,
        pause: (provider, cause, until) => line.notify('pause', { provider, cause, ms: until - Date.now() }),
        halt: (cause, detail) => line.notify('halt', { cause, detail }),
      },
      recorder: { lookedUp: (caller) => line.notify('lookedUp', { caller }) },
      judge: (caller, call, denial = this.#policy && findDenial(this.#policy, call)) =>
        line.call('judge', { caller, call, denial }),
    };
  }

  cut(request: number, refusal: Refusal | undefined): void {
    const open = this.#inFlight.get(request);
    if (!open) return;
    open.agent.refusal ??= refusal;
    open.cut();
  }

  async #reserve(open: ModelRequest): Promise<Reservation | Refusal | undefined> {
    const { agent, prompt, provider, signal } = open;
    if (signal.aborted) return undefined;
    const line = this.#line;
    const request = ++this.#requests;
    const withdraw = (): void => line.notify('withdraw', { request });
    this.#inFlight.set(request, open);
    signal.addEventListener('abort', withdraw);
    const asked = { request, caller: agent.caller, provider, prompt: { ...prompt, chunks: [...prompt.chunks] } };
    const answer = await line.call('reserve', asked).finally(() => signal.removeEventListener('abort', withdraw));
    if (!answer || 'cause' in answer) {
      this.#inFlight.delete(request);
      agent.refusal ??= answer;
      return answer;
    }
    let confirmed = answer.estimate;
    return {
      thread: prompt.thread,
      estimate: answer.estimate,
      async update(cost) {
        const counted = countedTokens(cost.usage);
        if (counted - confirmed < MOST_UNCONFIRMED_TOKENS) return line.notify('update', { request, cost });
        confirmed = counted;
        await line.call('update', { request, cost }).catch(ignore);
      },
      charge: (cost, complete) => {
        if (this.#inFlight.delete(request)) line.notify('charge', { request, cost, complete });
      },
    };
  }
}
