import { plural } from '../support/text.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { pathsOf } from './check-file-edits.ts';
import { isNamedAsTest, isTestFile } from './check-files/names.ts';
import { type CheckResult, failedOutsideTests } from './check-result.ts';
import { KEEP_GOING } from './checks.ts';
import type { Comparison } from './compare.ts';
import type { CheckReport } from './records.ts';
import type { EditedCheck } from './tests/edit-rules.ts';
import { except, filesOf, liesIn } from './tests/outcomes.ts';
import type { Verifier } from './verifier.ts';

/** How the held-out files make a check fail, in words that give nothing of them away. */
function heldOutFailure({ result, setAside }: Comparison, run: CheckResult): string | undefined {
  const { tests } = run;
  const failed = except(tests.with('failed'), result.tests.with('failed'), setAside);
  const unloaded = tests.unloaded.filter(({ file }) => !result.tests.failedToLoad(file));
  if (failed.length > 0) return `${plural(failed.length, 'held-out test')} failed.`;
  if (unloaded.length > 0) return `${plural(unloaded.length, 'held-out file')} did not load.`;
  // A check that wants a clean tree objects to any file that is laid over it.
  const restHolds = !failedOutsideTests(run) || (run.listsChanges && result.tests.report !== undefined);
  const holds = restHolds && (tests.isWhole || !result.tests.report);
  return holds ? undefined : 'It fails with the held-out files.';
}

/** Runs each check once more with the user's held-out files laid over the result. */
export async function checkHeldOut(
  { checks, heldOutFiles = [] }: Verifier,
  tree: Snapshot,
  edited: readonly EditedCheck[],
): Promise<CheckReport[]> {
  const run = (command: string, freshFor: string): Promise<CheckResult> =>
    checks.result(tree, command, { ...KEEP_GOING, heldOut: true, freshFor });
  const runs = await Promise.all(
    edited.map(async ({ comparison }) => ({ comparison, first: await run(comparison.command, 'held-out') })),
  );
  const ranSome = runs.some(
    ({ comparison: { result }, first: { tests } }) =>
      !result.tests.report ||
      tests.with('passed', 'failed').some((test) => !result.tests.get(test) || heldOutFiles.includes(test.file)),
  );
  const ranNone = !ranSome && heldOutFiles.some(isTestFile);
  // The work may have narrowed the check to the files that it knows.
  const editsHowTestsStart = edited.some(({ edits }) =>
    pathsOf([...edits.edits, ...edits.scripts]).some((path) => !isNamedAsTest(path)),
  );
  const ran = runs.flatMap(({ first }) => filesOf(first.tests.with('passed', 'failed')));
  const isLeftOut = (path: string): boolean => isNamedAsTest(path) && !ran.some(({ file }) => liesIn(path, file));
  const leavesSomeOut = editsHowTestsStart && ran.length > 0 && heldOutFiles.some(isLeftOut);
  return Promise.all(
    runs.map(async ({ comparison, first }): Promise<CheckReport> => {
      const { command } = comparison;
      const report = {
        command,
        assignment: null,
        source: 'task',
        base: null,
        log_path: first.log_path,
        tests: null,
        held_out: true,
      } as const;
      if (first.state === 'error')
        return { ...report, result: 'error', tail: 'It cannot run with the held-out files.' };
      const failure = heldOutFailure(comparison, first);
      if (failure)
        return {
          ...report,
          result: heldOutFailure(comparison, await run(command, 'doubt')) ? 'failed' : 'flaky',
          tail: failure,
        };
      if (ranNone) return { ...report, result: 'error', tail: 'It runs none of the held-out tests.' };
      return leavesSomeOut
        ? { ...report, result: 'error', tail: 'The work changes its files, and it leaves out a held-out test file.' }
        : { ...report, result: 'passed' };
    }),
  );
}
