import type { CheckResult } from './check-result.ts';
import { KEEP_GOING } from './checks.ts';
import { filesOf } from './tests/outcomes.ts';
import type { Verifier } from './verifier.ts';

/** The fewest of `names` that are enough together with `given`. All of them are known to be. */
async function fewest(
  names: string[],
  given: string[],
  isEnough: (names: string[]) => Promise<boolean>,
): Promise<string[]> {
  if (names.length === 1) return names;
  const [first, second] = [names.slice(0, names.length >> 1), names.slice(names.length >> 1)];
  for (const half of [first, second]) if (await isEnough([...given, ...half])) return fewest(half, given, isEnough);
  const ofFirst = await fewest(first, [...given, ...second], isEnough);
  return [...ofFirst, ...(await fewest(second, [...given, ...ofFirst], isEnough))];
}

/** The withheld variables with which skipped tests run. Only the base, which is the user's own code, is given them. */
export async function variablesThatStopSkips(
  verifier: Verifier,
  command: string,
  base: CheckResult,
): Promise<string[]> {
  const { checks, history } = verifier;
  const skipped = base.tests.with('skipped');
  if (skipped.length === 0) return [];
  const candidates = await checks.once('withheld', () => verifier.withheldVariables());
  const runsMore = async (letIn: string[]): Promise<boolean> => {
    const { tests } = await checks.result(history.base, command, { ...KEEP_GOING, only: filesOf(skipped), letIn });
    // A whole file that skips is often listed as one test, and its own tests are then new.
    return tests.with('passed', 'failed').some((test) => (base.tests.status(test) ?? 'skipped') === 'skipped');
  };
  if (candidates.length === 0 || !(await runsMore(candidates)) || (await runsMore([]))) return [];
  return fewest(candidates, [], runsMore);
}
