import type { TranscriptStep } from '../agents/contract.ts';
import type { Span } from '../status/schema.ts';
import { oneLine, plural } from '../support/text.ts';
import type { Tone } from './paint.ts';
import { type Sheet, textLines } from './sheet.ts';

/** Of a long output, this many lines are shown from each end. */
const OUTPUT_ENDS = 10;
const LONGEST_LINE = 2000;

/** Every line of a step starts with a sign of ours, so none can pass for a heading or for another step. */
const LOOKS: Record<TranscriptStep['kind'], { sign: string; tone?: Tone }> = {
  message: { sign: '●' },
  thinking: { sign: '~', tone: 'quiet' },
  command: { sign: '$', tone: 'busy' },
  output: { sign: '│', tone: 'quiet' },
  edit: { sign: '±', tone: 'good' },
  tool: { sign: '→', tone: 'busy' },
  error: { sign: '✗', tone: 'bad' },
  text: { sign: '│' },
};

/** Says whose steps follow. */
export function turnHeading({ role_id, assignment, attempt, cause }: Span, { paint }: Sheet): string {
  const round = attempt !== null && attempt > 1 && `attempt ${attempt} (${cause})`;
  const rest = [assignment !== null && role_id, round].filter(Boolean).join(' · ');
  return `${paint('quiet', '──')} ${paint('strong', oneLine(assignment ?? role_id))}${paint('quiet', rest && ` · ${oneLine(rest)}`)}`;
}

/** Why a turn's work was refused, if it was. */
export function turnEnding({ reason, detail }: Span, { paint }: Sheet): string[] {
  return reason ? [paint('bad', `── rejected: ${reason}${detail ? `: ${oneLine(detail, 600)}` : ''}`)] : [];
}

export function stepLines({ kind, text }: TranscriptStep, { paint, fold }: Sheet): string[] {
  const { sign, tone } = LOOKS[kind];
  const all = textLines(text);
  if (all.join('') === '') return [];
  return (kind === 'output' ? bothEnds(all) : all)
    .flatMap((line) => fold(line.length > LONGEST_LINE ? oneLine(line, LONGEST_LINE) : line, 4))
    .map((line, index) => `${index === 0 || sign === '│' ? sign : '┆'} ${line}`.trimEnd())
    .map((line) => `  ${tone ? paint(tone, line) : line}`);
}

function bothEnds(lines: string[]): string[] {
  const skipped = lines.length - 2 * OUTPUT_ENDS;
  if (skipped <= 1) return lines;
  return [
    ...lines.slice(0, OUTPUT_ENDS),
    `… ${plural(skipped, 'more line')} (--json has all)`,
    ...lines.slice(-OUTPUT_ENDS),
  ];
}
