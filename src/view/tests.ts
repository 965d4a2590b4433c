import { grouped, oneLine } from '../support/text.ts';
import type { CheckReport, TestList } from '../verify/records.ts';
import type { Tone } from './paint.ts';
import type { TextLayout } from './text-layout.ts';

/** Some of a check's tests, and what happened to them. */
export interface TestGroup {
  label: string;
  tone: Tone;
  names: string[];
  /** How many are left out. */
  more: number;
}

/** What needs the user comes first. New tests that prove nothing are left to the JSON. */
const GROUPS: [TestList, label: string, Tone][] = [
  ['broken', 'broken', 'bad'],
  ['failing', 'new, failing', 'bad'],
  ['disarmed', 'cannot fail', 'bad'],
  ['rewritten', 'rewritten', 'warn'],
  ['lost', 'lost', 'warn'],
  ['fixed', 'fixed', 'good'],
  ['proving', 'proves it', 'good'],
  ['flaky', 'flaky', 'warn'],
  ['still_failing', 'failed before', 'quiet'],
];

export function testGroups({ tests }: CheckReport, most: number): TestGroup[] {
  if (!tests) return [];
  const didNotLoad = new Set(tests.did_not_load);
  return GROUPS.filter(([list]) => tests[list].length > 0).map(([list, label, tone]) => {
    const isProof = list === 'fixed' || list === 'proving';
    const names = tests[list]
      .slice(0, most)
      .map((name) => oneLine(name, 200) + (isProof && didNotLoad.has(name) ? ' (does not load on the base)' : ''));
    return { label, tone, names, more: tests[list].length + (tests.omitted[list] ?? 0) - names.length };
  });
}

/** `41 passed, 1 failed, 2 skipped`, or why there are no numbers. Empty until the check has a result. */
export function testCounts({ tests, result, held_out, excused }: CheckReport): string {
  if (held_out) return 'with the held-out files';
  if (!tests) return result === 'passed' || result === 'failed' ? 'exit code only: no tests were read' : '';
  const { passed, failed, skipped } = tests;
  const counts = [
    `${grouped(passed)} passed`,
    failed > 0 && `${grouped(failed)} failed`,
    skipped > 0 && `${grouped(skipped)} skipped`,
  ];
  return counts.filter(Boolean).join(', ') + (excused ? '; excused, as nothing is newly broken' : '');
}

/** One line for each test, under its label. */
export function testLines(check: CheckReport, { paint }: TextLayout, indent: number, most = 5): string[] {
  const groups = testGroups(check, most);
  const width = Math.max(0, ...groups.map(({ label }) => label.length));
  return groups.flatMap(({ label, tone, names, more }) =>
    [...names, ...(more > 0 ? [paint('quiet', `and ${grouped(more)} more`)] : [])].map(
      (name, at) => `${' '.repeat(indent)}${paint(tone, (at === 0 ? label : '').padEnd(width))}  ${name}`,
    ),
  );
}
