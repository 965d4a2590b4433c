import type { Snapshot } from '../workspace/git/snapshot.ts';
import { baseResult } from './base-result.ts';
import { type CheckFileEdits, findEdits } from './check-file-edits.ts';
import { type CheckResult, failedOutsideTests } from './check-result.ts';
import { compareWithBase } from './compare.ts';
import type { Submission } from './submission.ts';
import { type BaseTests, runBaseTests } from './tests/base-tests.ts';
import { findTestChanges } from './tests/changes.ts';
import type { EditedCheck } from './tests/edit-rules.ts';
import { beginProving } from './tests/proof.ts';
import { earlyVerifier, reachesOutside, type Verifier } from './verifier.ts';

/**
 * Runs one command on the base, on the result, and on the result with the base's tests, as many at once as may be.
 * With `untilJudged`, it also begins the work's tests on the base, which end at that signal if nobody has waited for them.
 */
export async function runOnAllTrees(
  verifier: Verifier,
  submissions: readonly Submission[],
  tree: Snapshot,
  command: string,
  untilJudged?: AbortSignal,
): Promise<EditedCheck> {
  const comparing = compareWithBase(verifier, tree, command);
  const withBaseTests = async (base: CheckResult): Promise<[CheckFileEdits, BaseTests | undefined]> => {
    const isRead = async (): Promise<boolean> =>
      base.tests.report !== undefined || (await comparing).result.tests.report !== undefined;
    // Where the base failed outside its tests there are no names to go by, so the check's files are chosen strictly.
    const testsAreRead = !failedOutsideTests(base) && (await isRead());
    const edits = await findEdits(verifier, submissions, tree, { command, testsAreRead });
    // A service that comes up between the two would look like the work, so there the result has to pass first.
    if (untilJudged && base.tests.isWhole && !base.withheld && !reachesOutside(verifier)) {
      // Whoever needs this run asks for it again, and then gets its error too.
      beginProving(earlyVerifier(verifier, untilJudged), tree, command, base.tests, edits).catch(() => {});
    }
    const hasTestsToRun = (await isRead()) && !base.withheld;
    return [edits, hasTestsToRun ? await runBaseTests(verifier, tree, command, base, edits) : undefined];
  };
  const [comparison, [edits, baseTests]] = await Promise.all([
    comparing,
    baseResult(verifier, command).then(withBaseTests),
  ]);
  const changes = await findTestChanges(verifier, tree, comparison, edits, baseTests);
  return { verifier, submissions, comparison, edits, changes };
}
