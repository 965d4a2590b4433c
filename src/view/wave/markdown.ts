import type { ItemStatus, WaveStatus } from '../../batch/wave/schema.ts';
import { localDirectories, shareable } from '../../status/local-paths.ts';
import { code, fitting, prose } from '../../support/markdown-text.ts';
import { duration, spendingRemarks } from '../figures.ts';
import { shortCommand } from '../next-command.ts';
import { bullets, table, tail, titled, verdictTitle } from '../report/markdown-parts.ts';
import {
  costOf,
  itemCounts,
  itemGroups,
  itemIcon,
  listedIds,
  needText,
  placeOf,
  skippedText,
  sourceText,
} from './wording.ts';

const MOST_TESTS = 10;

function needPart(item: ItemStatus): string {
  const { sign, word } = itemIcon(item);
  const { lead, tests, quoted } = needText(item);
  return [
    `**${sign} ${prose(item.id)} ${word}:** ${prose(item.title, 200)}`,
    prose(lead, 600) + tail(quoted),
    tests
      .slice(0, MOST_TESTS)
      .map((test) => `- changed ${code(test)}`)
      .join('\n'),
    item.next && `Next: ${code(shortCommand(item.next), 400)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function doneRow(item: ItemStatus): string[] {
  const noticed = item.notices.map((notice) => `<br>• ${prose(notice, 200)}`).slice(0, 3);
  return [
    prose(item.id),
    prose(item.title, 100) + noticed.join(''),
    code(placeOf(item)),
    item.proof ?? '',
    costOf(item),
  ];
}

/** A wave's report for an issue or a chat, within GitHub's limit. It names no directory of this machine. */
export function markdownWaveReport(local: WaveStatus, { home, checkout }: { home: string; checkout?: string }): string {
  const status = shareable(local, localDirectories(home, checkout));
  const { wave_id, outcome, items, elapsed_ms, budget, warnings, stop_tail } = status;
  const { needing, blocked, done, working, queued } = itemGroups(status);
  const list = (room: number, texts: string[]): string => bullets(room, texts, 'line', 600);
  const blockedTexts = blocked.map(({ ids, first }) => `${ids}: ${first.reason}`);
  const warningTexts = warnings.map(({ message }) => message);
  const parts = [
    `## ${verdictTitle(outcome.verdict)}`,
    prose(outcome.reason, 1000) + tail(stop_tail),
    `**Source:** ${prose(sourceText(status))}`,
    [itemCounts(items), duration(elapsed_ms), `tokens: ${spendingRemarks(budget).join(', ')}`].join(' · '),
    ...titled('Needs you', fitting(24_000, needing.map(needPart), 'item', '\n\n')),
    ...titled('Blocked', list(3000, blockedTexts)),
    ...done.flatMap(({ title, items: alike }) =>
      titled(
        prose(title),
        table(28_000 / done.length, ['Item', 'Title', 'Where', 'Proof', 'Cost'], alike.map(doneRow)),
      ),
    ),
    ...titled('Not finished', prose(listedIds([...working, ...queued], 50), 1000)),
    ...titled('Skipped', list(2000, skippedText(status))),
    ...titled('Warnings', list(1500, warningTexts)),
    `<sub>Made by <code>fak ultracode</code>, wave ${prose(wave_id ?? '')}. What an agent says is a claim. The checks were run by fak.</sub>`,
  ];
  return `${parts.join('\n\n')}\n`;
}
