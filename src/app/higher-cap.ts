import { parseTokens } from '../plan/values.ts';
import type { Status } from '../status/schema.ts';
import { usageError } from '../support/errors.ts';
import { grouped } from '../support/text.ts';

/** A new cap has to be above this. The last replies may have cost more than the old cap allowed. */
export const capToExceed = ({ max_tokens, counted_tokens }: Status['budget']): number =>
  Math.max(max_tokens, counted_tokens);

/** The new total that the user typed after a stop at the cap. One that would stop the run again at once is refused. */
export function parseHigherCap(typed: string, budget: Status['budget']): number {
  const total = parseTokens(typed.trim());
  if (total > capToExceed(budget)) return total;
  throw usageError(`Give a total above ${grouped(capToExceed(budget))}.`);
}
