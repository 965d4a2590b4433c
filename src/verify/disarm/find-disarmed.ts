import type { SpoiledRound, TestOptions } from '../../runners/report.ts';
import { groupBy } from '../../support/collections.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import { KEEP_GOING } from '../checks.ts';
import { byName, type Test, TestOutcomes } from '../tests/outcomes.ts';
import type { Verifier } from '../verifier.ts';

/** A survivor's failure may have been put down to another spoiled test, so this many are tried alone. */
const MOST_TRIED_ALONE = 2;

interface Spoiling {
  round: SpoiledRound;
  marks: Map<Test, string>;
}

export interface SpoiledRun {
  /** The chosen tests before anything was spoiled. Undefined if there was no need to run them. */
  unspoiled?: TestOutcomes;
  /** Tests that ran an impossible assertion, and passed. */
  disarmed: Test[];
}

async function spoil({ history }: Verifier, tree: Snapshot, tests: readonly Test[]): Promise<Spoiling> {
  const { spoilAssertions } = await import('./spoil.ts');
  const files: SpoiledRound['files'] = {};
  const marks = new Map<Test, string>();
  for (const [file, inFile] of groupBy(tests, (test) => test.file)) {
    const { text, spoiled } = spoilAssertions(file, (await history.blobs.text(tree, file)) ?? '', inFile);
    if (spoiled.length > 0) files[file] = text;
    for (const { test, mark } of spoiled) marks.set(test, mark);
  }
  return { round: { files, only: byName([...marks.keys()]) }, marks };
}

/**
 * Gives one assertion of each test an impossible argument that records that it ran. A test that then still passes
 * cannot fail. Anything else, such as another test going red, accuses nobody. `firstRound` chooses what runs unspoiled.
 */
export async function findDisarmed(
  verifier: Verifier,
  tree: Snapshot,
  command: string,
  tests: readonly Test[],
  firstRound?: { only: TestOptions['only'] },
): Promise<SpoiledRun> {
  const { round, marks } = await spoil(verifier, tree, tests);
  if (marks.size === 0 && !firstRound) return { disarmed: [] };
  const options = {
    ...KEEP_GOING,
    only: firstRound ? firstRound.only : round.only,
    spoiled: marks.size > 0 ? round : undefined,
  };
  const [run] = await verifier.checks.runs(tree, command, options);
  const [unspoiled, spoiled] = [new TestOutcomes(run.reports.slice(0, 1)), new TestOutcomes(run.reports.slice(1))];
  const survivors = [...marks].flatMap(([test, mark]) =>
    run.marks?.includes(mark) && spoiled.status(test) === 'passed' ? [test] : [],
  );
  const wentRed = spoiled.with('failed').filter((test) => unspoiled.status(test) !== 'failed');
  const isQuiet =
    wentRed.length === 0 &&
    spoiled.isWhole &&
    spoiled.report?.otherFailures.length === unspoiled.report?.otherFailures.length;
  if (isQuiet || survivors.length === 0) return { unspoiled, disarmed: survivors };
  if (tests.length === 1) return { unspoiled, disarmed: [] };
  const alone = survivors.slice(0, MOST_TRIED_ALONE).map((test) => findDisarmed(verifier, tree, command, [test]));
  return { unspoiled, disarmed: (await Promise.all(alone)).flatMap(({ disarmed }) => disarmed) };
}
