import type { Verification } from '../app/verify/schema.ts';
import { grouped, oneLine, plural, printable } from '../support/text.ts';
import type { CheckReport } from '../verify/records.ts';
import { duration } from './figures.ts';
import { nextCommand } from './next-command.ts';
import { checkIcon, VERDICT_ICONS } from './status-icons.ts';
import { testCounts, testLines } from './tests.ts';
import { lastLines, layoutFor, type TextLayout, textLines, withoutCiCommands } from './text-layout.ts';

const MOST_OUTPUT_LINES = 12;
const MOST_NOTICES = 8;

/** `3 files in the working tree, against main (a1b2c3d)`. */
export function whatWasJudged({ base, change }: Verification): string {
  const where = change.ref === null ? 'in the working tree' : `on ${oneLine(change.ref)}`;
  const short = base.commit.slice(0, 7);
  const since = base.commit.startsWith(base.name) ? short : `${oneLine(base.name)} (${short})`;
  return `${plural(change.files.length, 'file')} changed ${where}, since ${since}`;
}

/** Named failures are explained from their start, and plain output from its end. */
export function failureLines({ tail, tests, excused, result }: CheckReport): string[] {
  if (!tail || excused || result === 'passed') return [];
  const isNamed = tests !== null && (tests.failed > 0 || tests.failing.length > 0);
  return isNamed ? textLines(tail).slice(0, MOST_OUTPUT_LINES) : lastLines(tail, MOST_OUTPUT_LINES);
}

function checkLines(check: CheckReport, layout: TextLayout): string[] {
  const { paint, quote } = layout;
  const { sign, tone } = checkIcon(check.excused ? 'passed' : check.result);
  const failure = failureLines(check);
  return [
    `${paint(tone, sign)} ${oneLine(check.command)}  ${paint('quiet', testCounts(check))}`.trimEnd(),
    ...testLines(check, layout, 4),
    ...quote(4, failure),
    ...(failure.length > 0 && check.log_path ? [`    ${paint('quiet', printable(check.log_path))}`] : []),
  ];
}

export function verificationText(verification: Verification, stream: NodeJS.WriteStream = process.stdout): string {
  const { outcome, checks, notices, review, warnings, sandbox, elapsed_ms } = verification;
  const layout = layoutFor(stream);
  const { paint, labelled } = layout;
  const { tone } = VERDICT_ICONS[outcome.verdict];
  const remarks = [
    ...notices.slice(0, MOST_NOTICES).flatMap((notice) => labelled(0, 'noticed  ', oneLine(notice, 300))),
    ...(notices.length > MOST_NOTICES
      ? labelled(0, 'noticed  ', `${notices.length - MOST_NOTICES} more; --json has all`)
      : []),
    ...(review
      ? labelled(0, 'review   ', `${oneLine(review.reason, 600)} (${grouped(review.counted_tokens)} tokens)`)
      : []),
    ...warnings.flatMap(({ message }) => labelled(0, 'warning  ', oneLine(message, 400))),
    ...(sandbox ? [] : labelled(0, 'warning  ', 'The checks ran with no sandbox.')),
  ];
  const sections = [
    [
      `${paint('strong', paint(tone, outcome.verdict))}  ${paint('quiet', `${whatWasJudged(verification)}, in ${duration(elapsed_ms)}`)}`,
      ...labelled(0, '', oneLine(outcome.reason, 1000)),
    ],
    checks.flatMap((check) => checkLines(check, layout)),
    remarks,
    outcome.next ? [paint('strong', 'Next'), `  ${paint('busy', printable(nextCommand(outcome.next)))}`] : [],
  ];
  return `${withoutCiCommands(
    sections
      .map((lines) => lines.join('\n'))
      .filter(Boolean)
      .join('\n\n'),
  )}\n`;
}
