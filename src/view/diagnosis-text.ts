import type { Diagnosis } from '../app/doctor.ts';
import { lastLines, layoutFor, textLines } from './text-layout.ts';

const ICONS = { ok: ['good', '✓'], note: ['warn', '!'], fault: ['bad', '✗'] } as const;
const OUTPUT_LINES = 12;

export function diagnosisText({ subject, state, detail }: Diagnosis): string {
  const { paint, wrap, quote } = layoutFor(process.stdout);
  const [tone, sign] = ICONS[state];
  const [first = '', ...output] = textLines(detail);
  const margin = 12;
  const lines = wrap(first, margin).map(
    (line, at) => (at === 0 ? `${paint(tone, sign)} ${subject.padEnd(margin - 2)}` : ' '.repeat(margin)) + line,
  );
  return `${[...lines, ...quote(margin, lastLines(output.join('\n'), OUTPUT_LINES))].join('\n')}\n`;
}
