import { groupBy } from '../../support/collections.ts';
import { testName } from '../tests/outcomes.ts';
import type { Verifier } from '../verifier.ts';
import { type Candidate, type TestTrial, type Trial, tryTests } from './trial.ts';

export type { Candidate };

export interface CrossTests {
  /** Each distinct test that is fair to count, and whether each of the compared candidates passes it. */
  counted: { name: string; passes: boolean[] }[];
  copies: number;
  /** The tests that fit no product but their author's. */
  unfit: number;
}

/** One proving test, and what it said of each of the compared candidates. */
interface Row {
  name: string;
  /** The same for two copies of one test. */
  identity: string;
  outcomes: TestTrial['outcome'][];
  isFit: boolean;
}

/** `own` is the author's place among the trials, or -1. */
function rowsOf(names: readonly string[], trials: readonly Trial[], own: number): Row[] {
  const seen = [...new Map(trials.flatMap(({ tests }) => tests.map((each) => [each.test.key, each]))).values()];
  const byPlace = groupBy(seen, ({ test }) => `${test.file}:${test.line}`);
  const byKey = trials.map(({ tests }) => new Map(tests.map((each) => [each.test.key, each])));
  const rows = seen.map(({ test, body }): Row => {
    const found = byKey.map((tests) => tests.get(test.key));
    const outcomes = found.map((each, at) => each?.outcome ?? (trials[at]?.cutShort ? 'failed' : 'unfit'));
    // The cases of one table share their code, and differ only in how they fail.
    const isCase = (byPlace.get(`${test.file}:${test.line}`)?.length ?? 0) > 1;
    const failures = isCase ? found.map((each) => each?.test.message?.replaceAll(test.name, '')) : [];
    return {
      name: testName(test),
      identity: JSON.stringify([body || test.key, outcomes, failures]),
      outcomes,
      isFit: outcomes.some((outcome, at) => at !== own && outcome !== 'unfit'),
    };
  });
  const ran = new Set(rows.map(({ name }) => name));
  const neverRan = names.filter((name) => !ran.has(name));
  return [...rows, ...neverRan.map((name) => ({ name, identity: name, outcomes: [], isFit: false }))];
}

/** Runs the proving tests of each of the `authors` on each of the `compared`. No pair is run twice. */
export async function crossTest(
  verifier: Verifier,
  { authors, compared, task }: { authors: readonly Candidate[]; compared: readonly Candidate[]; task: string },
): Promise<CrossTests> {
  const trying = authors.flatMap((author) =>
    [...author.proving].map(async ([command, names]) => {
      const trials = compared.map((other) => {
        const id = JSON.stringify(['cross tests', author.tree.tree, other.tree.tree, command, names, task]);
        return verifier.checks.once(id, () => tryTests(verifier, { author, other, command, task }));
      });
      return rowsOf(names, await Promise.all(trials), compared.indexOf(author));
    }),
  );
  const rows = (await Promise.all(trying)).flat();
  const fit = rows.filter(({ isFit }) => isFit);
  const distinct = [...groupBy(fit, ({ identity }) => identity).values()].flatMap((copies) => copies.slice(0, 1));
  return {
    counted: distinct.map(({ name, outcomes }) => ({ name, passes: outcomes.map((each) => each === 'passed') })),
    copies: fit.length - distinct.length,
    unfit: rows.length - fit.length,
  };
}
