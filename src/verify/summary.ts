import type { DeclaredCheck } from './checks.ts';
import { type CheckReport, TestList, type TestSummary } from './records.ts';
import type { TestProof } from './test-proof.ts';
import type { EditedCheck } from './tests/edit-rules.ts';
import { unloadedName } from './tests/failure-text.ts';
import { except, type Test, testName } from './tests/outcomes.ts';

const MOST_LISTED = 50;

export const countOf = (tests: TestSummary | null, list: TestList): number =>
  (tests?.[list].length ?? 0) + (tests?.omitted[list] ?? 0);

function listsOf({ comparison, changes }: EditedCheck, proof: TestProof | undefined): Record<TestList, string[]> {
  const { base, result, setAside, newFailures } = comparison;
  const fresh = newFailures(result.tests);
  const broken = fresh.tests.filter((test) => base.tests.status(test) === 'passed');
  const noLongerLoad = base.tests.with('passed').filter((test) => result.tests.couldNotLoad(test));
  const flaky = [
    ...setAside,
    ...except([...result.tests.with('flaky'), ...(proof?.flaky ?? []), ...(proof?.flakyOnResult ?? [])], setAside),
  ];
  const disarmed = proof?.disarmed ?? [];
  const names = (tests: readonly Test[]): string[] => tests.map(testName);
  return {
    fixed: names(except(proof?.fixed ?? changes.fixed, disarmed)),
    broken: names([...broken, ...noLongerLoad]),
    added: names(changes.added),
    proving: names(except(proof?.proving ?? [], disarmed)),
    lost: names(changes.lost),
    rewritten: names(changes.rewritten),
    still_failing: [
      ...names(except(result.tests.with('failed'), fresh.tests, setAside)),
      ...result.tests.unloaded.filter((each) => !fresh.unloaded.includes(each)).map(unloadedName),
    ],
    flaky: names(flaky),
    failing: [...names(except(fresh.tests, broken)), ...fresh.unloaded.map(unloadedName)],
    did_not_load: names(proof?.didNotLoad ?? []),
    disarmed: names(disarmed),
  };
}

function summaryOf(check: EditedCheck, proof: TestProof | undefined): TestSummary | null {
  const { base, result } = check.comparison;
  const runners = (result.tests.report ?? base.tests.report)?.runners;
  if (!runners) return null;
  const count = (status: string): number =>
    result.tests.report?.tests.filter((test) => test.status === status).length ?? 0;
  const lists = listsOf(check, proof);
  const omitted: TestSummary['omitted'] = {};
  for (const list of TestList.options) {
    const cut = lists[list].splice(MOST_LISTED);
    if (cut.length > 0) omitted[list] = cut.length;
  }
  return {
    runner: runners.join(', '),
    passed: count('passed'),
    failed: count('failed'),
    skipped: count('skipped'),
    ...lists,
    omitted,
  };
}

/** What the user is told of one check. Until there is `proof`, `fixed` has not been confirmed. */
export function reportOf(declared: DeclaredCheck, check: EditedCheck, proof?: TestProof): CheckReport {
  const { base, result } = check.comparison;
  return {
    ...declared,
    base: base.state,
    result: proof?.flakyOnResult.length ? 'flaky' : result.state,
    log_path: result.log_path,
    tail: result.tail || undefined,
    failures: result.failures,
    tests: summaryOf(check, proof),
    withheld: result.withheld,
  };
}
