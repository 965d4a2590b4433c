import { grouped, oneLine } from '../support/text.ts';
import { withheldNames } from '../support/withheld.ts';
import type { CheckReport, TestList, TestSummary } from '../verify/records.ts';
import type { Tone } from './paint.ts';

export interface ShownTest {
  /** As the check's lists have it. */
  name: string;
  /** On one line, with a remark where one is due. */
  text: string;
}

/** The first of the tests to which one thing happened. */
export interface TestGroup {
  list: TestList;
  label: string;
  tone: Tone;
  shown: ShownTest[];
  /** How many are left out. */
  more: number;
}

/** What needs the user comes first. New tests that prove nothing are left to the notices and the JSON. */
const GROUPS: [TestList, label: string, Tone][] = [
  ['broken', 'broken', 'bad'],
  ['failing', 'new failure', 'bad'],
  ['disarmed', 'cannot fail', 'bad'],
  ['rewritten', 'rewritten', 'warn'],
  ['lost', 'lost', 'warn'],
  ['flaky', 'flaky', 'warn'],
  ['fixed', 'fixed', 'good'],
  ['proving', 'proves it', 'good'],
  ['still_failing', 'failed before', 'quiet'],
];

/** Several assignments may name one command. It runs once, so its tests are told of once. */
export function distinctRuns(checks: readonly CheckReport[]): CheckReport[] {
  const runs = new Map<string, CheckReport>();
  for (const check of checks) {
    const key = JSON.stringify([check.command, check.held_out, check.result]);
    if (!runs.has(key)) runs.set(key, check);
  }
  return [...runs.values()];
}

/** A check of one assignment often runs a part of the whole suite. A test that proves the work is named under the first alone. */
export function withoutRepeatedProof(checks: readonly CheckReport[]): CheckReport[] {
  const named = new Set<string>();
  return checks.map((check) => {
    const { tests } = check;
    if (!tests) return check;
    const fixed = tests.fixed.filter((name) => !named.has(name));
    const proving = tests.proving.filter((name) => !named.has(name));
    for (const name of [...fixed, ...proving]) named.add(name);
    return { ...check, tests: { ...tests, fixed, proving } };
  });
}

/** The tests of these checks by what happened to them, with at most `most` names in a group. */
export function testGroups(checks: readonly CheckReport[], most: number): TestGroup[] {
  const summaries = distinctRuns(checks).flatMap(({ tests }): TestSummary[] => (tests ? [tests] : []));
  const namesIn = (list: TestList): Set<string> => new Set(summaries.flatMap((tests) => tests[list]));
  const [didNotLoad, proving, rewritten] = [namesIn('did_not_load'), namesIn('proving'), namesIn('rewritten')];
  const remark = (list: TestList, name: string): string => {
    if (list === 'rewritten' && proving.has(name)) return ' (and now proves it)';
    return (list === 'fixed' || list === 'proving') && didNotLoad.has(name) ? ' (does not load on the base)' : '';
  };
  return GROUPS.flatMap(([list, label, tone]) => {
    const names = [...namesIn(list)].filter((name) => list !== 'proving' || !rewritten.has(name));
    const omitted = summaries.reduce((sum, tests) => sum + (tests.omitted[list] ?? 0), 0);
    const shown = names.slice(0, most).map((name) => ({ name, text: oneLine(name, 200) + remark(list, name) }));
    return shown.length > 0 ? [{ list, label, tone, shown, more: names.length + omitted - shown.length }] : [];
  });
}

/** A group on one line, without its label. */
export function groupText({ shown, more }: TestGroup): string {
  return shown.map(({ text }) => text).join(', ') + (more > 0 ? ` and ${grouped(more)} more` : '');
}

/** Whether it did not pass, or something happened to one of its tests that the user should look at. */
export function needsAttention(check: CheckReport): boolean {
  const isAlarming = ({ tone }: TestGroup): boolean => tone === 'bad' || tone === 'warn';
  return (check.result ?? 'passed') !== 'passed' || testGroups([check], 1).some(isAlarming);
}

/** `41 passed, 1 failed, 2 skipped`, or why there are no numbers. Empty until the check has a result. */
export function testCounts({ tests, result, held_out, excused, withheld }: CheckReport): string {
  if (held_out) return 'with the held-out files';
  if (withheld) return `needs ${withheldNames(withheld)}`;
  if (!tests) return result === 'passed' || result === 'failed' ? 'no tests read: only its exit code counts' : '';
  const { passed, failed, skipped } = tests;
  const counts = [
    `${grouped(passed)} passed`,
    failed > 0 && `${grouped(failed)} failed`,
    skipped > 0 && `${grouped(skipped)} skipped`,
  ];
  return counts.filter(Boolean).join(', ') + (excused ? '; nothing is newly broken' : '');
}
