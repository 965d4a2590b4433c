import type { Status } from '../status/schema.ts';

export type ArmName = 'single' | 'fleet';

export interface Arm {
  runs: string[];
  /** How many of them ended `verified`. */
  verified: number;
  /** The median, of the verified runs if there are any. */
  wall_ms: number;
  wall_range_ms: [least: number, most: number];
  /** Tokens and money are sums over all its runs. */
  counted_tokens: number;
  cached_input_tokens: number;
  cost?: number;
}

export interface Comparison extends Record<ArmName, Arm> {
  /** Set if the `fleet` arm is this many rivals. */
  best_of?: number;
  verdict: 'GAIN' | 'NO_GAIN' | 'ABSTAIN';
  reason: string;
  /** Single's time over the fleet's. */
  speedup: number;
  /** The fleet's counted tokens over single's; null where nothing was metered. It has no part in the verdict. */
  token_ratio: number | null;
}

export type Sample = Pick<Status, 'run_id' | 'elapsed_ms' | 'budget'> & { verified: boolean };

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

function median(sorted: readonly number[]): number {
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? 0) + (sorted[Math.ceil(middle)] ?? 0)) / 2;
}

function armOf(samples: readonly Sample[]): Arm {
  const verified = samples.filter((sample) => sample.verified);
  const times = (verified.length > 0 ? verified : samples).map(({ elapsed_ms }) => elapsed_ms).sort((a, b) => a - b);
  const costs = samples.flatMap(({ budget }) => budget.cost ?? []);
  return {
    runs: samples.map(({ run_id }) => run_id),
    verified: verified.length,
    wall_ms: median(times),
    wall_range_ms: [Math.min(...times), Math.max(...times)],
    counted_tokens: sum(samples.map(({ budget }) => budget.counted_tokens)),
    cached_input_tokens: sum(samples.map(({ budget }) => budget.cached_input_tokens)),
    cost: costs.length === samples.length ? sum(costs) : undefined,
  };
}

type Judgement = Pick<Comparison, 'verdict' | 'reason'>;

function verdictOf(single: Arm, fleet: Arm, itWas: string): Judgement {
  const spread = Math.max(...[single, fleet].map(({ wall_range_ms: [least, most] }) => most - least));
  if (fleet.verified < single.verified) return { verdict: 'NO_GAIN', reason: `${itWas} verified less often.` };
  if (fleet.wall_ms >= single.wall_ms) return { verdict: 'NO_GAIN', reason: `${itWas} no faster.` };
  if (fleet.verified === 0)
    return { verdict: 'ABSTAIN', reason: 'Neither way was verified, so their times say nothing.' };
  if (fleet.verified < 2 || single.verified === 1) {
    return {
      verdict: 'ABSTAIN',
      reason: `${itWas} faster, but one verified run shows no spread. Use more --repeats.`,
    };
  }
  if (single.wall_ms - fleet.wall_ms <= spread || fleet.wall_range_ms[1] >= single.wall_range_ms[0]) {
    return { verdict: 'ABSTAIN', reason: `${itWas} faster, but not beyond the spread of the repeats.` };
  }
  return {
    verdict: 'GAIN',
    reason: `${itWas} verified at least as often, and was faster beyond the spread of the repeats.`,
  };
}

function combinations(all: number, some: number): number {
  return Array.from({ length: some }, (_, at) => (all - at) / (at + 1)).reduce((product, each) => product * each, 1);
}

/** How often luck alone would give the second arm this many of the verified runs, or more: Fisher's exact test. */
function chanceOfLead(first: Arm, second: Arm): number {
  const verified = first.verified + second.verified;
  const shares = Array.from({ length: first.verified + 1 }, (_, more) => second.verified + more);
  const likely = sum(
    shares.map((share) => combinations(second.runs.length, share) * combinations(first.runs.length, verified - share)),
  );
  return likely / combinations(first.runs.length + second.runs.length, verified);
}

/** Rivals are there to be verified more often. Only where they are not does their time decide. */
function verdictOfRivals(single: Arm, rivals: Arm): Judgement {
  if (rivals.verified === single.verified && rivals.wall_ms >= single.wall_ms)
    return { verdict: 'NO_GAIN', reason: 'The rivals were verified no more often, and were no faster.' };
  if (rivals.verified <= single.verified) return verdictOf(single, rivals, 'The rivals were');
  // The margin is for rounding, since 3 of 3 against 0 of 3 is exactly one in twenty.
  return chanceOfLead(single, rivals) < 0.0501
    ? { verdict: 'GAIN', reason: 'The rivals were verified more often than luck explains.' }
    : { verdict: 'ABSTAIN', reason: 'The rivals were verified more often, but that may be luck. Use more --repeats.' };
}

export function compare(samples: Record<ArmName, Sample[]>, best_of?: number): Comparison {
  const [single, fleet] = [armOf(samples.single), armOf(samples.fleet)];
  const ratio = (a: number, b: number): number => Number((a / b).toFixed(2));
  return {
    single,
    fleet,
    best_of,
    ...(best_of ? verdictOfRivals(single, fleet) : verdictOf(single, fleet, 'The fleet was')),
    speedup: ratio(single.wall_ms, fleet.wall_ms),
    token_ratio: single.counted_tokens > 0 ? ratio(fleet.counted_tokens, single.counted_tokens) : null,
  };
}
