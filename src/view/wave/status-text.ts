import type { ItemStatus, WaveStatus } from '../../batch/wave/schema.ts';
import { listed, oneLine, plural, printable } from '../../support/text.ts';
import { duration, spendingRemarks } from '../figures.ts';
import { nextCommand, shortCommand } from '../next-command.ts';
import {
  joinSections,
  lastLines,
  layoutFor,
  ROW_LABEL_WIDTH,
  type TextLayout,
  textLines,
  widest,
} from '../text-layout.ts';
import { headLines, nextLines, warningLines } from '../text-sections.ts';
import { actionText } from '../wording.ts';
import { skippedLines } from './plan-text.ts';
import { costOf, itemGroups, itemIcon, listedIds, needText, placeOf, sourceText, WAVE_STOPS } from './wording.ts';

const MOST_TAIL_LINES = 6;
const MOST_QUESTION_LINES = 20;
const MOST_BLOCKED = 10;
const MOST_NOTICES = 3;
const LONGEST_TITLE = 100;

/** A backlog with no open item has no wave, and so no verdict. */
function waveHead(status: WaveStatus, layout: TextLayout): string[] {
  const { wave_id, outcome } = status;
  if (wave_id !== null) return headLines(status, { title: sourceText(status), id: wave_id }, layout);
  return [sourceText(status), ...layout.wrap(oneLine(outcome.reason, 1000), 0)];
}

function needLines(item: ItemStatus, { paint, labelled, quote }: TextLayout): string[] {
  const { sign, tone, word } = itemIcon(item);
  const { lead, tests, quoted } = needText(item);
  const shown =
    item.needs === 'question' ? textLines(quoted).slice(0, MOST_QUESTION_LINES) : lastLines(quoted, MOST_TAIL_LINES);
  return [
    `  ${paint(tone, `${sign} ${item.id} ${word}`)}  ${oneLine(item.title, LONGEST_TITLE)}`,
    ...labelled(6, '', oneLine(lead, 600)),
    ...(tests.length > 0 ? labelled(6, 'changed  ', listed(tests.map((test) => oneLine(test)))) : []),
    ...quote(6, shown),
    ...(item.next ? [`      ${paint('busy', printable(shortCommand(item.next)))}`] : []),
  ];
}

/** Two lines for each item: what it is, and what became of it. */
function rowLines(
  items: readonly ItemStatus[],
  remark: (item: ItemStatus) => (string | null)[],
  layout: TextLayout,
): string[] {
  const { paint, labelled } = layout;
  const idWidth = widest(items.map(({ id }) => id));
  return items.flatMap((item) => {
    const { sign, tone } = itemIcon(item);
    const indent = idWidth + 6;
    return [
      `  ${paint(tone, sign)} ${item.id.padEnd(idWidth)}  ${oneLine(item.title, LONGEST_TITLE)}`,
      ' '.repeat(indent) + paint('quiet', remark(item).filter(Boolean).join(' · ')),
      ...item.notices.slice(0, MOST_NOTICES).flatMap((notice) => labelled(indent, '• ', oneLine(notice, 400))),
    ];
  });
}

function totalLines(status: WaveStatus, { row, quote }: TextLayout): string[] {
  const { wave_id, stopped, stop_tail, elapsed_ms, budget } = status;
  if (wave_id === null) return [];
  return [
    ...row('Stopped', stopped && `${WAVE_STOPS[stopped]} (${stopped})`),
    ...quote(ROW_LABEL_WIDTH, lastLines(stop_tail ?? '', 20)),
    ...row('Time', duration(elapsed_ms)),
    ...row('Tokens', ...spendingRemarks(budget)),
  ];
}

/** A wave's report for a terminal: what needs the user, then what was done and what it cost. */
export function waveText(status: WaveStatus, stream: NodeJS.WriteStream): string {
  const layout = layoutFor(stream);
  const { paint, labelled, quote, section } = layout;
  const { needing, blocked, done, working, queued } = itemGroups(status);
  const blockedLines = blocked
    .slice(0, MOST_BLOCKED)
    .flatMap(({ ids, first }) => [
      ...labelled(2, '⊘ ', `${ids}: ${oneLine(first.reason ?? '', 600)}`),
      ...quote(6, lastLines(first.tail ?? '', MOST_TAIL_LINES)),
    ]);
  const doneRemark = (item: ItemStatus) => [
    placeOf(item),
    `proof: ${item.proof}`,
    plural(item.changed_files, 'file'),
    costOf(item),
  ];
  const workingRemark = (item: ItemStatus) => [oneLine(actionText(item.action ?? ''), 80), costOf(item)];
  const { next } = status.outcome;
  return joinSections([
    waveHead(status, layout),
    section(
      paint('warn', 'Needs you'),
      needing.flatMap((item) => needLines(item, layout)),
    ),
    section('Blocked', [...blockedLines, ...(blocked.length > MOST_BLOCKED ? ['  … and what depends on those'] : [])]),
    ...done.map(({ title, items }) => section(title, rowLines(items, doneRemark, layout))),
    section('Working', rowLines(working, workingRemark, layout)),
    section('Queued', queued.length > 0 ? labelled(2, '', listedIds(queued, 30)) : []),
    skippedLines(status, layout),
    warningLines(status, layout),
    totalLines(status, layout),
    nextLines(next && nextCommand(next), layout),
  ]);
}
