import type { WaveStatus } from '../../batch/wave/schema.ts';
import { grouped, listed, oneLine, plural } from '../../support/text.ts';
import { joinSections, layoutFor, type TextLayout, widest } from '../text-layout.ts';
import { warningLines } from '../text-sections.ts';
import { skippedText, sourceText } from './wording.ts';

export function skippedLines(status: WaveStatus, { labelled, section }: TextLayout): string[] {
  const lines = skippedText(status).flatMap((text) => labelled(2, '', oneLine(text, 400)));
  return section('Skipped', lines);
}

function settingLines({ items, slots, checks, budget, delivery, onto }: WaveStatus, { row }: TextLayout): string[] {
  const branch = onto === null ? 'the current branch' : oneLine(onto);
  const results = {
    none: 'a branch for each verified item',
    land: `each verified item lands on ${branch}`,
    pr: `a pull request against ${branch} for each verified item`,
  };
  const share = items.length > 1 ? ', of which one item may spend half' : '';
  const rows = {
    Agents: `${plural(slots, 'item')} at once`,
    Checks: checks.map((check) => oneLine(check)).join(' · ') || "the project's tests, if there are any",
    Cap: `${grouped(budget.max_tokens)} tokens${share}`,
    Result: results[delivery],
  };
  return Object.entries(rows).flatMap(([label, text]) => row(label, text));
}

/** What a wave is about to do: its items in the order of work, and its settings. */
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
    settingLines(status, layout),
    warningLines(status, layout),
  ]);
}
