import type { WaveStatus } from '../../batch/wave/schema.ts';
import { grouped, listed, oneLine, plural } from '../../support/text.ts';
import { layoutFor, type TextLayout, withoutCiCommands } from '../text-layout.ts';
import { skippedText, sourceText } from './wording.ts';

export const widest = (cells: readonly string[]): number =>
  cells.reduce((most, cell) => Math.max(most, cell.length), 0);

/** Joins sections of lines, and leaves out the empty ones. */
export function joinSections(sections: readonly string[][]): string {
  const texts = sections.map((lines) => withoutCiCommands(lines.join('\n')));
  return `${texts.filter(Boolean).join('\n\n')}\n`;
}

export function skippedLines(status: WaveStatus, { paint, labelled }: TextLayout): string[] {
  const lines = skippedText(status).flatMap((text) => labelled(2, '', oneLine(text, 400)));
  return lines.length > 0 ? [paint('strong', 'Skipped'), ...lines] : [];
}

export function warningLines({ warnings }: WaveStatus, { paint, labelled }: TextLayout): string[] {
  const lines = warnings.flatMap(({ code, message }) =>
    labelled(2, '! ', `${oneLine(message, 1000)} (${oneLine(code)})`),
  );
  return lines.length > 0 ? [paint('strong', paint('warn', 'Warnings')), ...lines] : [];
}

function termLines({ items, slots, checks, budget, delivery, onto }: WaveStatus, { labelled }: TextLayout): string[] {
  const branch = onto === null ? 'the current branch' : oneLine(onto);
  const fates = {
    none: 'a branch for each verified item',
    land: `each verified item lands on ${branch}`,
    pr: `a pull request against ${branch} for each verified item`,
  };
  const share = items.length > 1 ? ', of which one item may spend half' : '';
  const rows = {
    Agents: `${plural(slots, 'item')} at once`,
    Checks: checks.map((check) => oneLine(check)).join(' · ') || "the project's tests, if there are any",
    Cap: `${grouped(budget.max_tokens)} tokens${share}`,
    Result: fates[delivery],
  };
  return Object.entries(rows).flatMap(([label, text]) => labelled(0, label.padEnd(9), text));
}

/** What a wave is about to do: its items in the order of work, and its terms. */
export function planText(status: WaveStatus, stream: NodeJS.WriteStream): string {
  const layout = layoutFor(stream);
  const { paint, labelled } = layout;
  const idWidth = widest(status.items.map(({ id }) => id));
  const itemLines = status.items.flatMap(({ id, title, after }) =>
    labelled(2, `${id.padEnd(idWidth)}  `, oneLine(title) + (after.length > 0 ? `  ← ${listed(after)}` : '')),
  );
  return joinSections([
    [
      paint('strong', status.wave_id === null ? 'Plan' : `Wave ${status.wave_id}`),
      ...labelled(2, 'Source: ', sourceText(status)),
    ],
    itemLines,
    skippedLines(status, layout),
    termLines(status, layout),
    warningLines(status, layout),
  ]);
}
