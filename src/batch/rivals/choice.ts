import type { Score } from '../../journal/rivals.ts';
import { grouped, listed, plural } from '../../support/text.ts';
import { Proof, type Verdict } from '../../verify/records.ts';

/** A sound rival, with all that it is ranked by. */
export interface Finalist extends Score {
  verdict: Verdict;
  proof: Proof;
  diff: string;
}

/** Undefined if there is no reviewer, or it prefers none. */
export type Prefer = (tied: readonly Finalist[]) => Promise<{ rival: number; reason: string } | undefined>;

export interface Winner {
  rival: number;
  /** The end of the sentence that says why. */
  because: string;
  review?: string;
}

interface Criterion {
  /** More is better. */
  measure: (finalist: Finalist) => number;
  because: (best: Finalist, next: Finalist, countedTests: number) => string;
}

const BEFORE_THE_REVIEWER: Criterion[] = [
  {
    measure: ({ verdict }) => Number(verdict === 'verified'),
    because: () => 'it is the only one that is verified',
  },
  {
    measure: ({ proof }) => -Proof.options.indexOf(proof),
    because: (best, next) => `its proof is \`${best.proof}\`, and the next best is \`${next.proof}\``,
  },
  {
    measure: ({ passed }) => passed,
    because: (best, next, counted) =>
      `it passes ${best.passed} of the rivals' ${plural(counted, 'proving test')}, and the next best passes ${next.passed}`,
  },
];

const AFTER_THE_REVIEWER: Criterion[] = [
  {
    measure: ({ changed_lines }) => -changed_lines,
    because: (best, next) =>
      `of those that did equally well it has the smallest diff, ${plural(best.changed_lines, 'line')} against ${grouped(next.changed_lines)}`,
  },
  {
    measure: ({ diff }) => -diff.length,
    because: () => 'of those that did equally well it has the smallest diff, by its characters',
  },
];

/** The one that a criterion sets above the rest, or else those that none tells apart. */
function narrow(finalists: readonly Finalist[], criteria: readonly Criterion[], counted: number): Winner | Finalist[] {
  let left = [...finalists];
  for (const { measure, because } of criteria) {
    const [best, next] = left.toSorted((a, b) => measure(b) - measure(a)) as [Finalist, Finalist];
    if (measure(best) > measure(next)) return { rival: best.rival, because: because(best, next, counted) };
    left = left.filter((each) => measure(each) === measure(best));
  }
  return left;
}

/** Chooses among two or more by the verdict, the proof, the tests, the reviewer and the size of the diff. */
export async function chooseWinner(finalists: readonly Finalist[], counted: number, prefer: Prefer): Promise<Winner> {
  const tied = narrow(finalists, BEFORE_THE_REVIEWER, counted);
  if (!Array.isArray(tied)) return tied;
  const preferred = await prefer(tied);
  if (preferred) {
    const because = 'of those that did equally well in the checks, the reviewer preferred it';
    return { rival: preferred.rival, because, review: preferred.reason };
  }
  const equal = narrow(tied, AFTER_THE_REVIEWER, counted);
  if (!Array.isArray(equal)) return equal;
  const [first, ...others] = equal.map(({ rival }) => rival) as [number, ...number[]];
  const names = listed(others.map((rival) => `rival ${rival}`));
  return { rival: first, because: `nothing tells it from ${names}, and it has the lowest number` };
}
