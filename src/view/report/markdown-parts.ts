// What the Markdown of a run, a wave and a verification has in common.

import { code, fenced, fitting, prose } from '../../support/markdown-text.ts';
import { capitalised, grouped } from '../../support/text.ts';
import type { Verdict } from '../../verify/records.ts';
import { NO_FAILURES } from '../failures.ts';
import { VERDICT_ICONS } from '../status-icons.ts';
import type { TestGroup } from '../tests.ts';
import { lastLines } from '../text-layout.ts';

export const verdictTitle = (verdict: Verdict): string => `${VERDICT_ICONS[verdict].sign} ${capitalised(verdict)}`;

export function titled(title: string, ...blocks: (string | null)[]): string[] {
  const present = blocks.filter((block): block is string => Boolean(block));
  return present.length > 0 ? [`### ${title}`, ...present] : [];
}

export function table(room: number, heads: string[], rows: string[][]): string {
  const lines = [heads, heads.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  return rows.length > 0 ? fitting(room, lines, 'row') : '';
}

/** The end of a program's output, to follow a paragraph. */
export function tail(text: string | null | undefined): string {
  return text ? `\n\n${fenced(lastLines(text.slice(-1500), 15))}` : '';
}

/** A list of other people's texts, each cut to `longest` characters, within `room` bytes. `noun` counts what is left out. */
export function bullets(room: number, texts: readonly string[], noun: string, longest?: number): string {
  const items = texts.map((text) => `- ${prose(text, longest)}`);
  return fitting(room, items, noun);
}

/** A list item for each test, with its message under it. */
export function testItems(groups: readonly TestGroup[], { messages } = NO_FAILURES): string[] {
  return groups.flatMap(({ label, shown, more }) => [
    ...shown.map(({ name, text }) => {
      const message = messages.get(name) ?? [];
      const block = message.length > 0 ? `\n${fenced(message).replace(/^/gm, '  ')}` : '';
      return `- **${label}** ${code(text, 260)}${block}`;
    }),
    ...(more > 0 ? [`- **${label}** and ${grouped(more)} more`] : []),
  ]);
}
