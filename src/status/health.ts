import * as z from 'zod';
import { countEach, groupBy } from '../support/collections.ts';
import type { Recorded } from './list.ts';

const Verdicts = z.object({ verified: z.number(), partial: z.number(), refuted: z.number(), unverified: z.number() });

export const Health = z.object({
  runs: z.number(),
  /** As recorded when each run ended. */
  verdicts: Verdicts,
  /** Assignments that stayed rejected, by reason. */
  rejections: z.record(z.string(), z.number()),
  stops: z.record(z.string(), z.number()),
  /** Oldest first, in UTC. */
  days: z.array(z.object({ day: z.string(), verdicts: Verdicts })),
  /** A false claim is a worker's "done" that the evidence went against. */
  models: z.array(z.object({ model: z.string(), claims: z.number(), false_claims: z.number() })),
  repairs: z.object({ tried: z.number(), helped: z.number() }),
  counted_tokens: z.number(),
  /** All that was spent, over the runs that ended `verified`. */
  tokens_per_verified_run: z.number().nullable(),
});
export type Health = z.infer<typeof Health>;

/** A conflict or an oversized effect does not make a claim untrue. */
const UNTRUE = new Set([
  'no_effect',
  'outside_lease',
  'missing_artifact',
  'check_failed',
  'checks_edited',
  'bad_citation',
  'review_rejected',
]);

const tally = (names: readonly string[]): Record<string, number> => Object.fromEntries(countEach(names));

function verdictsOf(runs: readonly Recorded[]): Health['verdicts'] {
  return { verified: 0, partial: 0, refuted: 0, unverified: 0, ...tally(runs.map(({ verdict }) => verdict)) };
}

export function healthOf(runs: readonly Recorded[]): Health {
  const verdicts = verdictsOf(runs);
  const attempts = runs.flatMap(({ summary }) => summary.attempts);
  const claims = attempts.filter(({ claimed_done, ending }) => claimed_done && ending !== 'open');
  const repairs = attempts.filter(({ cause }) => cause === 'repair');
  const counted_tokens = runs.reduce((sum, { summary }) => sum + summary.counted_tokens, 0);
  const dated = runs.filter(({ summary }) => summary.launched_at).reverse();
  return {
    runs: runs.length,
    verdicts,
    rejections: tally(runs.flatMap(({ summary }) => summary.rejections)),
    stops: tally(runs.flatMap(({ stopped }) => stopped ?? [])),
    days: [...groupBy(dated, ({ summary }) => summary.launched_at.slice(0, 10))].map(([day, own]) => ({
      day,
      verdicts: verdictsOf(own),
    })),
    models: [...groupBy(claims, ({ model }) => model)].map(([model, own]) => ({
      model,
      claims: own.length,
      false_claims: own.filter(({ ending }) => UNTRUE.has(ending)).length,
    })),
    repairs: { tried: repairs.length, helped: repairs.filter(({ ending }) => ending === 'accepted').length },
    counted_tokens,
    tokens_per_verified_run: verdicts.verified > 0 ? Math.round(counted_tokens / verdicts.verified) : null,
  };
}
