import { listed } from '../support/text.ts';
import type { Expectation } from './blame.ts';
import { isGreen } from './check-result.ts';
import { checkName, type DeclaredCheck, KEEP_GOING } from './checks.ts';
import type { Comparison } from './compare.ts';
import { explainFailures, namesOf } from './tests/failure-text.ts';

/** Nothing that passed on the base fails, and no new test does. */
export function nothingBroken({ command, base, result, keepsUp, newFailures }: Comparison): Expectation {
  const name = checkName(command);
  return {
    command,
    // On a green base every failure is new, so a run need not go on after the first.
    options: isGreen(base) ? {} : KEEP_GOING,
    metOnBase: true,
    failure: result,
    isMet: keepsUp,
    rejection(run) {
      const { tests, unloaded } = newFailures(run.tests);
      const broken = tests.filter((test) => base.tests.status(test) === 'passed');
      const reason = 'check_failed';
      const tail = explainFailures({ tests, unloaded })?.tail ?? run.tail;
      if (broken.length > 0)
        return { reason, tail, detail: `It breaks tests of ${name} that passed on the base: ${namesOf(broken)}.` };
      if (tests.length > 0) return { reason, tail, detail: `It leaves tests of ${name} failing: ${namesOf(tests)}.` };
      if (unloaded.length > 0) {
        const files = listed(unloaded.map(({ file }) => file || 'the tests'));
        return { reason, tail, detail: `With it, ${files} cannot load under ${name}.` };
      }
      if (run.tests.report?.cutShort.length)
        return { reason, tail, detail: `With it, the tests of ${name} end before their report does.` };
      const what = base.state === 'passed' ? name : `the part of ${name} that comes after its failing tests`;
      return { reason, tail, detail: `It breaks ${what}, which passed on the base.` };
    },
  };
}

/** A check that failed on the base passes. */
export function turnsGreen(
  { command, result }: Comparison,
  { assignment }: DeclaredCheck,
  wouldBeExcused: boolean,
): Expectation {
  const butOnlyOld = wouldBeExcused ? ', though all the tests that still fail there failed on the base too' : '';
  return {
    command,
    options: {},
    metOnBase: false,
    owner: assignment,
    failure: result,
    isMet: isGreen,
    rejection: ({ tail }) => ({
      reason: 'check_failed',
      detail: `Its check ${checkName(command)} does not pass${butOnlyOld}.`,
      tail,
      ...(wouldBeExcused && { unless: 'failing_allowed' }),
    }),
  };
}
