import type { Status } from '../status/schema.ts';
import { oneLine, plural } from '../support/text.ts';
import type { CheckReport } from '../verify/records.ts';
import { failuresOf, NO_FAILURES } from './failures.ts';
import { checkIcon, resultIcon } from './status-icons.ts';
import { testLines } from './test-lines.ts';
import { distinctRuns, needsAttention, testCounts, testGroups, withoutRepeatedProof } from './tests.ts';
import type { TextLayout } from './text-layout.ts';
import { checkOwner } from './wording.ts';

/** With more checks than this, each gets a line, and their tests are listed together. */
const MOST_IN_FULL = 10;
const MOST_TESTS = 5;
const INDENT = 6;

export function checkLines(status: Status, layout: TextLayout): string[] {
  const checks = withoutRepeatedProof(status.checks);
  if (checks.length === 0) return [];
  const { paint, labelled } = layout;
  const uneventful = checks.filter((check) => check.assignment !== null && !needsAttention(check));
  const summarised = new Set(uneventful.length > MOST_IN_FULL ? uneventful : []);
  const shown = checks.filter((check) => !summarised.has(check));
  const isCrowded = shown.length > MOST_IN_FULL;
  const runs = new Set(distinctRuns(shown));
  const tailsShown = new Set(status.assignments.map(({ tail }) => tail));
  const states = (check: CheckReport): string => `${checkIcon(check.base).word} → ${resultIcon(check).word}`;
  const width = Math.max(0, ...shown.map((check) => states(check).length));
  const commandWidth = Math.min(28, Math.max(0, ...shown.map(({ command }) => command.length)));

  const lines = shown.flatMap((check) => {
    const { sign, tone } = resultIcon(check);
    const head = `  ${paint(tone, `${sign} ${states(check).padEnd(width)}`)}  `;
    const [command, owner] = [oneLine(check.command), oneLine(checkOwner(check))];
    const inFull = runs.has(check) && !isCrowded;
    const groups = inFull ? testGroups([check], MOST_TESTS) : [];
    const failures = tailsShown.has(check.tail ?? null) ? NO_FAILURES : failuresOf(check, groups, isCrowded ? 3 : 20);
    tailsShown.add(check.tail ?? null);
    const counts = inFull ? testCounts(check) : '';
    const title = counts
      ? [head + command, ' '.repeat(INDENT) + paint('quiet', `${owner} · ${counts}`)]
      : [`${head}${command.padEnd(commandWidth)}  ${paint('quiet', owner)}`];
    return [...title, ...testLines(groups, layout, INDENT, failures)];
  });
  const together = testLines(testGroups(isCrowded ? checks : [...summarised], MOST_TESTS), layout, INDENT);
  return [
    `${paint('strong', 'Checks')}  ${paint('quiet', 'before → after')}`,
    ...lines,
    ...(summarised.size > 0 ? labelled(2, '· ', inNumbers([...summarised])) : []),
    ...(isCrowded && together.length > 0 ? labelled(2, '· ', 'The tests of all these checks') : []),
    ...together,
  ];
}

function inNumbers(checks: readonly CheckReport[]): string {
  const passed = checks.filter(({ result }) => result === 'passed');
  const unread = passed.filter(({ tests }) => !tests).length;
  const byExitCode = unread > 0 ? ` (${unread} by exit code alone)` : '';
  const notRun = checks.length > passed.length ? `, ${checks.length - passed.length} not run` : '';
  return `${plural(checks.length, 'check')} of single assignments: ${passed.length} passed${byExitCode}${notRun}`;
}
