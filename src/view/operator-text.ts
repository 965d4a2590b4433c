import type { Arm, Comparison } from '../app/comparison.ts';
import type { Diagnosis } from '../app/doctor.ts';
import { grouped } from '../support/text.ts';
import { duration, money } from './figures.ts';
import { lastLines, layoutFor, textLines } from './text-layout.ts';

const MARKS = { ok: ['good', '✓'], note: ['warn', '!'], fault: ['bad', '✗'] } as const;
const OUTPUT_LINES = 12;

export function diagnosisText({ subject, state, detail }: Diagnosis): string {
  const { paint, fold, quote } = layoutFor(process.stdout);
  const [tone, mark] = MARKS[state];
  const [first = '', ...output] = textLines(detail);
  const margin = 12;
  const lines = fold(first, margin).map(
    (line, at) => (at === 0 ? `${paint(tone, mark)} ${subject.padEnd(margin - 2)}` : ' '.repeat(margin)) + line,
  );
  return `${[...lines, ...quote(margin, lastLines(output.join('\n'), OUTPUT_LINES))].join('\n')}\n`;
}

export function comparisonText({ single, fleet, verdict, reason, speedup, token_ratio }: Comparison): string {
  const { paint, hang } = layoutFor(process.stdout);
  const row = (name: string, arm: Arm): string[] => [
    name,
    `${arm.verified} of ${arm.runs.length}`,
    `${duration(arm.wall_ms)} (${arm.wall_range_ms.map(duration).join('–')})`,
    grouped(arm.counted_tokens),
    grouped(arm.cached_input_tokens),
    arm.cost === undefined ? '' : money(arm.cost),
  ];
  const rows = [
    ['', 'verified', 'time', 'tokens', 'cached', fleet.cost === undefined ? '' : 'cost'],
    row('single', single),
    row('fleet', fleet),
  ];
  const widthOf = (column: number): number => Math.max(...rows.map((cells) => cells[column]?.length ?? 0));
  const table = rows.map((cells) =>
    cells
      .map((cell, column) => cell.padEnd(widthOf(column)))
      .join('  ')
      .trimEnd(),
  );
  const tone = ({ GAIN: 'good', NO_GAIN: 'bad', ABSTAIN: 'warn' } as const)[verdict];
  const ratios = `${speedup}× the speed${token_ratio === null ? '' : `, for ${token_ratio}× the tokens`}`;
  return `${[...table, '', `${paint('strong', paint(tone, verdict))}  ${ratios}`, ...hang(0, '', reason)].join('\n')}\n`;
}
