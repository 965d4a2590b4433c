import type { Verification } from '../app/verify/schema.ts';
import { grouped, oneLine, plural, printable } from '../support/text.ts';
import type { CheckReport } from '../verify/records.ts';
import { failuresOf, NO_FAILURES } from './failures.ts';
import { duration } from './figures.ts';
import { machineRemarks } from './machines.ts';
import { nextCommand } from './next-command.ts';
import { noticesToShow } from './notices.ts';
import { resultIcon } from './status-icons.ts';
import { testLines } from './test-lines.ts';
import { testCounts, testGroups } from './tests.ts';
import { joinSections, layoutFor, type TextLayout } from './text-layout.ts';
import { nextLines, paintedVerdict } from './text-sections.ts';

const MOST_TESTS = 5;
const MOST_OUTPUT_LINES = 12;
const MOST_NOTICES = 8;

/** `3 files in the working tree, against main (a1b2c3d)`. */
export function whatWasJudged({ base, change }: Verification): string {
  const where = change.ref === null ? 'in the working tree' : `on ${oneLine(change.ref)}`;
  const short = base.commit.slice(0, 7);
  const against = base.commit.startsWith(base.name) ? short : `${oneLine(base.name)} (${short})`;
  return `${plural(change.files.length, 'file')} ${where}, against ${against}`;
}

function checkLines(check: CheckReport, reason: string, layout: TextLayout): string[] {
  const { paint } = layout;
  const { sign, tone } = resultIcon(check);
  const groups = testGroups([check], MOST_TESTS);
  const isInReason = check.tail !== undefined && reason.includes(check.tail);
  const failures = isInReason ? NO_FAILURES : failuresOf(check, groups, MOST_OUTPUT_LINES);
  const log = failures.messages.size + failures.output.length > 0 && check.log_path;
  return [
    `${paint(tone, sign)} ${oneLine(check.command)}  ${paint('quiet', testCounts(check))}`.trimEnd(),
    ...testLines(groups, layout, 4, failures),
    ...(log ? [`    ${paint('quiet', `log  ${printable(log)}`)}`] : []),
  ];
}

function remarkLines({ notices, review, warnings, sandbox, machines }: Verification, { row }: TextLayout): string[] {
  const rows = (label: string, texts: string[]): string[] => texts.flatMap((text) => row(label, oneLine(text, 700)));
  return [
    ...rows('noticed', noticesToShow(notices, MOST_NOTICES)),
    ...rows('review', review ? [`${oneLine(review.reason, 600)} (${grouped(review.counted_tokens)} tokens)`] : []),
    ...rows('remark', review?.remarks ?? []),
    ...rows('machine', machineRemarks(machines)),
    ...rows('warning', [
      ...warnings.map(({ message }) => message),
      ...(sandbox ? [] : ['The checks ran with no sandbox.']),
    ]),
  ];
}

export function verificationText(verification: Verification, stream: NodeJS.WriteStream = process.stdout): string {
  const { outcome, checks, elapsed_ms } = verification;
  const layout = layoutFor(stream);
  const { paint, wrap } = layout;
  const judged = `${whatWasJudged(verification)} · ${duration(elapsed_ms)}`;
  return joinSections([
    [
      `${paintedVerdict(outcome.verdict, layout)}  ${paint('quiet', judged)}`,
      ...wrap(oneLine(outcome.reason, 1000), 0),
    ],
    checks.flatMap((check) => checkLines(check, outcome.reason, layout)),
    remarkLines(verification, layout),
    nextLines(outcome.next && nextCommand(outcome.next), layout),
  ]);
}
