import type { Attempt } from './assignment-record.ts';

/** A time in which one role was busy. */
export interface BusyPeriod {
  role: string;
  attempt?: Attempt;
  from: number;
  until?: number;
}

export class BusyPeriods {
  readonly all: BusyPeriod[] = [];
  readonly #open = new Map<string, BusyPeriod>();

  isBusy(role: string): boolean {
    return this.#open.has(role);
  }

  begin(role: string, from: number, attempt?: Attempt): void {
    this.end(role, from);
    const period = { role, attempt, from };
    this.all.push(period);
    this.#open.set(role, period);
  }

  end(role: string, until: number): void {
    Object.assign(this.#open.get(role) ?? {}, { until });
    this.#open.delete(role);
  }

  endAll(until: number): void {
    for (const role of this.#open.keys()) this.end(role, until);
  }
}
