import wrapAnsi from 'wrap-ansi';
import type { Status } from '../../status/schema.ts';
import { grouped, oneLine, plural } from '../../support/text.ts';
import type { CheckReport } from '../../verify/records.ts';
import type { Paint, Tone } from '../paint.ts';
import { earlierRejections } from '../rejections.ts';
import { testGroups } from '../tests.ts';

const MOST_OF_A_KIND = 3;
const TEST_SIGNS: Partial<Record<Tone, string>> = { good: '✓', bad: '✗', quiet: '·' };

/** What a person should know before the verdict, the most pressing first. */
export function noteLines(status: Status, width: number, paint: Paint): string[] {
  const onBase = (tone: Tone, sign: string, words: string, matches: (check: CheckReport) => boolean): string[] => {
    const commands = [...new Set(status.checks.filter(matches).map(({ command }) => command))];
    if (commands.length === 0) return [];
    const count = commands.length > 1 ? `${plural(commands.length, 'check')} ` : '';
    return [`  ${paint(tone, `${sign} ${count}${words} on the base:`)} ${oneLine(commands.join(', '), width)}`];
  };
  const rejected = new Set(status.assignments.filter(({ reason }) => reason).map(({ id }) => id));
  const sentBack = [...earlierRejections(status)]
    .flatMap(([id, spans]) => (rejected.has(id) ? [] : spans.slice(-1).map((span) => ({ id, ...span }))))
    .slice(-MOST_OF_A_KIND)
    .flatMap(({ id, reason, detail, claim }) => [
      `  ${paint('warn', `↻ ${oneLine(id)} was sent back (${reason}):`)} ${oneLine(detail ?? '', width)}`,
      ...(claim ? [paint('quiet', `    It had claimed “${oneLine(claim, width)}”`)] : []),
    ]);
  const warnings = status.warnings.slice(-MOST_OF_A_KIND).flatMap(({ message }) =>
    wrapAnsi(oneLine(message, width * 2), Math.max(1, width - 4), { hard: true })
      .split('\n')
      .map((line, index) => `  ${index === 0 ? paint('warn', '!') : ' '} ${line}`),
  );
  const tests = testGroups(status.checks, 1).map(({ label, tone, shown, more }) => {
    const count = more > 0 ? ` (${grouped(more + 1)} tests)` : '';
    return `  ${paint(tone, `${TEST_SIGNS[tone] ?? '!'} ${label}${count}:`)} ${shown[0]?.text}`;
  });
  return [
    ...onBase('warn', '!', 'could not run', ({ base }) => base === 'error'),
    // A project check should pass on the base. Other checks are expected to fail there, until the work is done.
    ...onBase('warn', '✗', 'already failed', ({ base, source }) => base === 'failed' && source === 'project'),
    ...onBase('quiet', '✗', 'failed', ({ base, source }) => base === 'failed' && source !== 'project'),
    ...sentBack,
    ...tests,
    ...warnings,
    ...onBase('quiet', '✓', 'passed', ({ base, source }) => base === 'passed' && source === 'project'),
  ];
}
