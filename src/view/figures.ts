import type { Status } from '../status/schema.ts';
import { grouped } from '../support/text.ts';

/** `950`, `12.3k`, `500k`, `1.25M`. */
export function compact(count: number): string {
  if (count < 1000) return String(Math.round(count));
  if (count < 999_500) return `${Number((count / 1000).toPrecision(3))}k`;
  return `${Number((count / 1e6).toPrecision(3))}M`;
}

const twoDigits = (count: number): string => String(count).padStart(2, '0');

/** `0.4s`, `12s`, `3m05s`, `2h10m`. */
export function duration(ms: number): string {
  if (ms < 9950) return `${(Math.max(0, ms) / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m${twoDigits(seconds % 60)}s`;
  return `${Math.floor(minutes / 60)}h${twoDigits(minutes % 60)}m`;
}

/** `0:07`, `12:40`: a time that ticks. */
export function clock(ms: number): string {
  const seconds = Math.floor(Math.max(0, ms) / 1000);
  return `${Math.floor(seconds / 60)}:${twoDigits(seconds % 60)}`;
}

export function money(cost: number): string {
  return `$${cost.toFixed(cost > 0 && cost < 0.01 ? 4 : 2)}`;
}

export function percent(part: number, whole: number): string {
  return `${whole === 0 ? 0 : Math.round((100 * part) / whole)}%`;
}

/** `08-20 14:05`, in the machine's time zone. */
export function localTime(iso: string): string {
  const at = new Date(iso);
  const day = `${twoDigits(at.getMonth() + 1)}-${twoDigits(at.getDate())}`;
  return `${day} ${twoDigits(at.getHours())}:${twoDigits(at.getMinutes())}`;
}

/** From here on, the bar for the cap is drawn as a warning. */
export const isNearTheCap = ({ counted_tokens, max_tokens }: Status['budget']): boolean =>
  counted_tokens >= 0.8 * max_tokens;

/** `1,200 of 65,536`. */
export const spentOfCap = ({ counted_tokens, max_tokens }: Status['budget']): string =>
  `${grouped(counted_tokens)} of ${grouped(max_tokens)}`;

/** What was spent, as separate remarks: against the cap first. */
export function spendingRemarks(budget: Status['budget']): string[] {
  if (budget.metering === 'none' && budget.counted_tokens === 0) return ['not metered'];
  const about = budget.metering === 'estimated' ? 'about ' : '';
  return [
    about + spentOfCap(budget),
    budget.overshoot_tokens > 0 && `${grouped(budget.overshoot_tokens)} over the cap`,
    budget.cached_input_tokens > 0 && `${grouped(budget.cached_input_tokens)} more from the cache`,
    budget.cost !== undefined && money(budget.cost),
  ].filter((remark) => remark !== false);
}
