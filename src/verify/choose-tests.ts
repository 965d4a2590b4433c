import { baseResult } from './base-result.ts';
import type { CheckResult } from './check-result.ts';
import type { DeclaredCheck } from './checks.ts';
import { findTests, type Guess, projectAt } from './find-tests.ts';
import type { Verifier } from './verifier.ts';

/** One way to run a project's tests, and how it went. */
export interface Trial<Result> {
  check: string;
  build?: string;
  result: Result;
}

/** Where its runner cannot be read, only a pass shows that the tests ran. */
export function ranTests({ state, tests }: CheckResult): boolean {
  if (state === 'error') return false;
  return tests.report ? tests.ran().length > 0 : state === 'passed';
}

const passedWithTests = (result: CheckResult): boolean => result.state === 'passed' && ranTests(result);

/** The number of tests decides first, so that no command wins by leaving out the ones that fail. */
function isBetter(one: CheckResult, other: CheckResult): boolean {
  if (!ranTests(one) || !ranTests(other)) return ranTests(one);
  const lead = one.tests.with('passed').length - other.tests.with('passed').length;
  return lead === 0 ? passedWithTests(one) && !passedWithTests(other) : lead > 0;
}

/** Tries each command of a guess, without a build and then with one, until its tests run. The earliest wins a tie. */
export async function bestTrial<Result extends CheckResult>(
  { check: first, fallbacks, setups }: Guess,
  run: (check: string, build?: string) => Promise<Result | undefined>,
): Promise<Trial<Result> | undefined> {
  let best: Trial<Result> | undefined;
  for (const check of [first, ...fallbacks]) {
    for (const build of [undefined, ...setups]) {
      const result = await run(check, build);
      if (result && (!best || isBetter(result, best.result))) best = { check, build, result };
      // Tests that skip for want of a variable have started, and the remedy is the user's.
      if (best && (passedWithTests(best.result) || best.result.withheld)) return best;
    }
    if (best && ranTests(best.result) && best.result.tests.unloaded.length === 0) break;
  }
  return best;
}

const withBuild = (check: string, build?: string): string => (build ? `${build} && ${check}` : check);

/** For a command that `findTests` gave: the one that runs those tests on the base, with their build if they need it. */
export async function workingCommand(verifier: Verifier, found: string): Promise<string> {
  if (passedWithTests(await baseResult(verifier, found))) return found;
  const guess = (await findTests(projectAt(verifier.history))).find(({ check }) => check === found);
  const best = guess && (await bestTrial(guess, (check, build) => baseResult(verifier, withBuild(check, build))));
  return best ? withBuild(best.check, best.build) : found;
}

export function workingChecks(verifier: Verifier, found: readonly DeclaredCheck[]): Promise<DeclaredCheck[]> {
  return Promise.all(
    found.map(async (check) => ({ ...check, command: await workingCommand(verifier, check.command) })),
  );
}
