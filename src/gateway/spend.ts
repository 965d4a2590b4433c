import { addUsage, type Caller, countedTokens, type GuardEvent, type Usage } from './events.ts';

export interface UsageRow {
  caller: Caller;
  model?: string;
  usage: Usage;
}

export function totalUsage(rows: readonly UsageRow[]): Usage {
  const total = { input: 0, cached: 0, output: 0 };
  for (const { usage } of rows) addUsage(total, usage);
  return total;
}

/** What crossed the gateway, by agent and model. */
export class Spend {
  forwarded = 0;
  refused = 0;
  denied = 0;
  estimated = false;
  readonly #rows = new Map<string, UsageRow>();
  readonly #inFlight = new Map<number, { row: UsageRow; estimate: number }>();

  record(event: GuardEvent): void {
    switch (event.type) {
      case 'request_forwarded': {
        const { caller, model, estimate } = event;
        const key = JSON.stringify([caller.role, caller.assignment, caller.attempt, model]);
        const row = this.#rows.get(key) ?? { caller, model, usage: { input: 0, cached: 0, output: 0 } };
        this.#rows.set(key, row);
        this.#inFlight.set(event.request, { row, estimate });
        this.forwarded++;
        break;
      }
      case 'request_settled':
        this.#charge(event.request, event.usage, event.estimated);
        break;
      case 'request_refused':
        this.refused++;
        break;
      case 'tool_denied':
        this.denied++;
        break;
      case 'paused':
        break;
    }
  }

  /** The provider went on with the requests that a killed supervisor had in flight, so they cost their estimate. */
  chargeAbandoned(): void {
    for (const [request, { estimate }] of this.#inFlight) {
      this.#charge(request, { input: estimate, cached: 0, output: 0 }, true);
    }
  }

  /** The rows of the callers that have these fields. */
  rows(of: Partial<Caller> = {}): UsageRow[] {
    const keys = Object.keys(of) as (keyof Caller)[];
    return [...this.#rows.values()].filter(({ caller }) => keys.every((key) => caller[key] === of[key]));
  }

  counted(of?: Partial<Caller>): number {
    return countedTokens(totalUsage(this.rows(of)));
  }

  #charge(request: number, usage: Usage, estimated: boolean): void {
    const row = this.#inFlight.get(request)?.row;
    if (row) addUsage(row.usage, usage);
    this.#inFlight.delete(request);
    this.estimated ||= estimated;
  }
}
