import { baseResult } from './base-result.ts';
import { findEdits } from './check-file-edits.ts';
import { type CheckResult, failedOutsideTests } from './check-result.ts';
import type { DeclaredCheck } from './checks.ts';
import { treeToCheck } from './dependencies.ts';
import type { ShownEvidence } from './reviewer-brief.ts';
import type { Submission } from './submission.ts';
import type { Verifier } from './verifier.ts';

/** Checks that are quicker than this are waited for. */
const SLOW_CHECK_MS = 3000;
/** With more checks than this, it is too likely that one of them fails. */
const MOST_CHECKS = 20;

/**
 * What the reviewer can be shown while slow checks still run on the result. Undefined if they are quick, or if the work
 * touches their files, since the reviewer then has to know what that did to the tests.
 */
export async function expectedEvidence(
  verifier: Verifier,
  submissions: readonly Submission[],
  declared: readonly DeclaredCheck[],
): Promise<ShownEvidence | undefined> {
  const commands = [...new Set(declared.map(({ command }) => command))];
  if (commands.length > MOST_CHECKS || submissions.some(({ findings }) => findings.unsound.length > 0))
    return undefined;
  const bases = await Promise.all(commands.map((command) => baseResult(verifier, command)));
  const isSlow = bases.some(({ tookMs }) => tookMs >= SLOW_CHECK_MS);
  if (!isSlow || bases.some(({ state }) => state === 'error' || state === 'flaky')) return undefined;

  const result = await treeToCheck(verifier, submissions);
  const baseOf = (command: string): CheckResult => bases[commands.indexOf(command)] as CheckResult;
  for (const command of commands) {
    const base = baseOf(command);
    const testsAreRead = base.tests.report !== undefined && !failedOutsideTests(base);
    const { edits, addedTests, scripts } = await findEdits(verifier, submissions, result, { command, testsAreRead });
    if (edits.length + addedTests.length + scripts.length > 0) return undefined;
  }
  const checks = declared.map((check) => {
    const { state, tail } = baseOf(check.command);
    return { ...check, base: state, result: null, log_path: null, tail, tests: null };
  });
  return { submissions, result, checks, testsToApprove: [], notices: [] };
}
