import { OUT_OF_TIME } from '../jobs/run-command.ts';
import { grouped, listed, oneLine, plural } from '../support/text.ts';
import { type Withheld, withheldAdvice, withheldNames } from '../support/withheld.ts';
import { checkName } from './checks.ts';
import type { CheckReport, TestList } from './records.ts';
import { countOf } from './summary.ts';
import { decides } from './verdict.ts';
import type { Evidence } from './verify.ts';

export const ranOutOfTime = ({ tail }: CheckReport): boolean => tail?.endsWith(OUT_OF_TIME) ?? false;

/** The first names of one of a check's lists of tests. */
export function testsIn({ tests }: CheckReport, list: TestList): string {
  const shown = (tests?.[list] ?? []).slice(0, 3).map((name) => oneLine(name, 120));
  const more = countOf(tests, list) - shown.length;
  return shown.join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** The tests of some checks in numbers. Empty if none was read. */
function numbersOf(checks: readonly CheckReport[]): string {
  const summaries = [...new Map(checks.map(({ command, tests }) => [command, tests])).values()].filter(
    (tests) => tests !== null,
  );
  if (summaries.length === 0) return '';
  const total = (count: (tests: (typeof summaries)[number]) => number): number =>
    summaries.reduce((sum, tests) => sum + count(tests), 0);
  // A task's check is often a part of the project's, and names the same tests.
  const distinct = (list: TestList): number =>
    new Set(summaries.flatMap((tests) => tests[list])).size +
    total((tests) => countOf(tests, list) - tests[list].length);
  const [fixed, proving, stillFailing] = (['fixed', 'proving', 'still_failing'] as const).map(distinct);
  const parts = [
    fixed && `${plural(fixed, 'test')} fixed`,
    proving && `${plural(proving, 'proving test')}`,
    `${grouped(total(({ passed }) => passed))} passed`,
    stillFailing && `${stillFailing} failing as on the base`,
    `${total(({ skipped }) => skipped)} skipped`,
  ];
  return ` (${parts.filter(Boolean).join(', ')})`;
}

/** What the proof is, with the numbers. It leaves the reviewer to the caller, and is empty if only a review proves the work. */
export function proofClause({ proofs }: Evidence, checks: readonly CheckReport[]): { clause: string; numbers: string } {
  const commandsOf = (grade: string): string[] => [
    ...new Set([...proofs.values()].filter(({ proof }) => proof === grade).map(({ command }) => checkName(command))),
  ];
  const [byCheck, byTests] = [commandsOf('check'), commandsOf('tests')];
  const isExcused = checks.some(({ excused, source }) => excused && source === 'task');
  const now = isExcused ? 'does better' : byCheck.length > 1 ? 'pass' : 'passes';
  const clauses = [
    byCheck.length > 0 && `${listed(byCheck, 3)} failed on the base and ${now} on the result`,
    byTests.length > 0 && `tests of ${listed(byTests, 3)} fail without the change and pass with it`,
  ];
  return {
    clause: clauses.filter(Boolean).join(', and '),
    // The lead's checks are mostly parts of the user's, and their tests would count twice.
    numbers: numbersOf(checks.filter(({ held_out, source }) => !held_out && source !== 'lead')),
  };
}

export function lackOf(command: string, withheld: readonly Withheld[]): string {
  return `The check ${checkName(command)} needs ${withheldNames(withheld)}, and the sandbox keeps that out. ${withheldAdvice(withheld)}`;
}

/** Why a check neither holds nor blames anyone. */
export function doubtAbout(check: CheckReport): string {
  const name = checkName(check.command);
  if (check.tests?.disarmed.length) {
    const how = check.tests.runner.includes('ctest')
      ? 'ends in an exit that the work added to the product'
      : 'still passes when its assertion is made impossible';
    return `Under ${name}, ${testsIn(check, 'disarmed')} ${how}, so it cannot fail and proves nothing.`;
  }
  if (check.held_out) return `The check ${name} shows nothing with the held-out files. ${check.tail}`;
  if (check.result === 'flaky') {
    const who = check.tests?.flaky.length ? testsIn(check, 'flaky') : 'it';
    return `The check ${name} is flaky: ${who} gave two different answers on the result.`;
  }
  if (check.result === 'failed') return `The project's check ${name} fails on the result, as it did on the base.`;
  if (check.withheld) return lackOf(check.command, check.withheld);
  return ranOutOfTime(check)
    ? `The check ${name} ran out of time.`
    : `The check ${name} cannot run here, so it shows nothing.`;
}

/** Why a check that has to pass does not. */
export function failureOf(check: CheckReport, where: string): string {
  const name = checkName(check.command);
  if (check.held_out) return `The check ${name} fails ${where} with the held-out files. ${check.tail}`;
  if (!check.excusable) return `The check ${name} fails ${where}.`;
  return `The check ${name} fails ${where}, but only in tests that fail on the base too${numbersOf([check])}.`;
}

/** The user has checks, and fak knows only their exit codes. */
export function readsNoTests(checks: readonly CheckReport[]): boolean {
  const users = checks.filter(decides);
  return users.length > 0 && users.every(({ tests }) => !tests);
}

export const TO_HAVE_TESTS_READ = 'Have the test runner print TAP or write JUnit XML';
