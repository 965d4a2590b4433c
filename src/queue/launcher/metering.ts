import type { AgentBudget, Ledger, Reservation } from '../../gateway/contract.ts';
import type { Caller } from '../../gateway/events.ts';
import type { Cost } from '../../gateway/meter.ts';
import { Stop } from '../../support/stop.ts';
import { oneLine } from '../../support/text.ts';
import type { Handlers } from '../line.ts';
import type { LineToWorker, METERING } from '../protocol.ts';
import type { OpenOrder } from './dispatcher.ts';

interface OpenRequest {
  order: OpenOrder;
  withdrawn: AbortController;
  reservation?: Reservation;
  soFar?: Cost;
}

export interface MeteringOptions {
  line: () => LineToWorker;
  workerName: () => string;
  /** The jobs that the worker holds. */
  orders: () => OpenOrder[];
  openLedger: () => Promise<Ledger>;
  /** The worker's login or provider has failed. Other workers have their own, so the run may go on. */
  onHalt: (halt: Stop) => void;
}

/** No reply can give tokens back. */
function bounded({ usage, estimated }: Cost): Cost {
  return { usage: { ...usage, cached: Math.min(usage.cached, usage.input) }, estimated };
}

/** Puts one worker's model requests and tool calls through the run's own cap, policy and audit log. */
export class WorkerMetering {
  readonly #options: MeteringOptions;
  readonly #requests = new Map<number, OpenRequest>();
  #ledger?: Ledger;

  constructor(options: MeteringOptions) {
    this.#options = options;
  }

  get handlers(): Handlers<typeof METERING> {
    const { openLedger, line, workerName, orders, onHalt } = this.#options;
    // Calls have to take effect in the order in which they came, so none but the first waits for the ledger.
    const ledger = (): Ledger => {
      if (!this.#ledger) throw new Error('This worker has no turn to meter.');
      return this.#ledger;
    };
    // Each worker has its own login, so one's quota holds back no other.
    const own = (provider: string): string => `${workerName()} ${provider}`;
    return {
      meter: async () => {
        if (orders().length > 0) this.#ledger = await openLedger();
      },
      reserve: async ({ request, caller, prompt, provider }) => {
        const { order, agent } = this.#turnOf(caller);
        if (this.#requests.has(request)) throw new Error('That request is in flight.');
        const open: OpenRequest = { order, withdrawn: new AbortController() };
        this.#requests.set(request, open);
        const answer = await ledger().limiter.reserve({
          agent,
          prompt: { ...prompt, chunks: new Map(prompt.chunks) },
          provider: own(provider),
          signal: open.withdrawn.signal,
          cut: () => line().notify('cut', { request, refusal: agent.refusal }),
        });
        if (answer && 'estimate' in answer) {
          if (this.#requests.has(request)) open.reservation = answer;
          else answer.charge({ usage: { input: 0, cached: 0, output: 0 }, estimated: false }, false);
          return open.reservation && { estimate: answer.estimate };
        }
        this.#requests.delete(request);
        return answer && { cause: answer.cause, detail: answer.detail };
      },
      withdraw: ({ request }) => this.#requests.get(request)?.withdrawn.abort(),
      update: ({ request, cost }) => {
        const open = this.#requests.get(request);
        if (!open) return;
        open.soFar = bounded(cost);
        return open.reservation?.update(open.soFar);
      },
      charge: ({ request, cost, complete }) => {
        const reservation = this.#requests.get(request)?.reservation;
        if (reservation) this.#requests.delete(request);
        reservation?.charge(bounded(cost), complete);
      },
      pause: ({ provider, cause, ms }) => ledger().limiter.pause(own(provider), cause, Date.now() + ms),
      halt: ({ cause, detail }) => onHalt(new Stop(cause, `On ${workerName()}: ${oneLine(detail, 1000)}`)),
      lookedUp: ({ caller }) => {
        const { agent } = this.#turnOf(caller);
        ledger().recorder.lookedUp(agent.caller);
      },
      judge: ({ caller, call: { tool, input }, denial }) => {
        const { agent } = this.#turnOf(caller);
        return ledger().judge(agent.caller, { tool: oneLine(tool), input }, denial);
      },
    };
  }

  /** The provider went on with what a lost worker had in flight, so that costs what was last reported, or its estimate. */
  chargeAbandoned(of?: OpenOrder): void {
    for (const [request, { order, withdrawn, reservation, soFar }] of this.#requests) {
      if (of && order !== of) continue;
      this.#requests.delete(request);
      withdrawn.abort();
      const usage = soFar?.usage ?? { input: reservation?.estimate ?? 0, cached: 0, output: 0 };
      reservation?.charge({ usage, estimated: true }, false);
    }
  }

  #turnOf(caller: Caller): { order: OpenOrder; agent: AgentBudget } {
    const isTheirs = ({ role, assignment }: Caller): boolean =>
      role === caller.role && assignment === caller.assignment;
    const order = this.#options.orders().find(({ job }) => job.kind === 'turn' && isTheirs(job.turn.caller));
    if (!order?.budget) throw new Error('This worker holds no such turn.');
    return { order, agent: order.budget };
  }
}
