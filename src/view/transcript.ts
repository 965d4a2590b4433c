import { inspect } from 'node:util';
import type { TranscriptStep } from '../agents/contract.ts';
import type { LogItem } from '../app/logs.ts';
import type { Span } from '../status/schema.ts';
import { jsonObject } from '../support/json.ts';
import { oneLine, plural } from '../support/text.ts';
import type { Tone } from './paint.ts';
import { type TextLayout, textLines, withoutCiCommands } from './text-layout.ts';
import { withoutShellWrapper } from './wording.ts';

/** Of a long output, this many lines are shown from each end. */
const OUTPUT_ENDS = 10;
const LONGEST_LINE = 2000;

/** Every line of a step starts with a sign of ours, so none can pass for a heading or for another step. */
export const STEP_ICONS: Record<TranscriptStep['kind'], { sign: string; tone?: Tone }> = {
  message: { sign: '●' },
  thinking: { sign: '~', tone: 'quiet' },
  command: { sign: '$', tone: 'busy' },
  output: { sign: '│', tone: 'quiet' },
  edit: { sign: '±', tone: 'good' },
  tool: { sign: '→', tone: 'busy' },
  error: { sign: '✗', tone: 'bad' },
  text: { sign: '│' },
};

function turnHeading({ role_id, assignment, attempt, cause }: Span, { paint }: TextLayout): string {
  const round = attempt !== null && attempt > 1 && `attempt ${attempt} (${cause})`;
  const rest = [assignment !== null && role_id, round].filter(Boolean).join(' · ');
  return `${paint('quiet', '──')} ${paint('strong', oneLine(assignment ?? role_id))}${paint('quiet', rest && ` · ${oneLine(rest)}`)}`;
}

function rejectionLine({ reason, detail }: Span, { paint }: TextLayout): string {
  return paint('bad', `── rejected (${reason})${detail ? `: ${oneLine(detail, 600)}` : ''}`);
}

/** What a person reads of a step. */
export function shownLines({ kind, text }: TranscriptStep): string[] {
  const unwrapped = kind === 'command' ? withoutShellWrapper(text) : text;
  const all = textLines(kind === 'message' ? readable(text) : unwrapped);
  if (all.join('') === '') return [];
  const kept = kind === 'output' ? bothEnds(all) : all;
  return kept.map((line) => (line.length > LONGEST_LINE ? oneLine(line, LONGEST_LINE) : line));
}

function stepLines(step: TranscriptStep, { paint, wrap }: TextLayout): string[] {
  const { sign, tone } = STEP_ICONS[step.kind];
  return shownLines(step)
    .flatMap((line) => wrap(line, 4))
    .map((line, index) => `${index === 0 || sign === '│' ? sign : '┆'} ${line}`.trimEnd())
    .map((line) => `  ${tone ? paint(tone, line) : line}`);
}

/** A final message is JSON. It reads better as a line for each field that says something. */
function readable(message: string): string {
  const fields = Object.entries(jsonObject(message) ?? {}).flatMap(([name, value]: [string, unknown]) => {
    if (!Array.isArray(value) || !value.some((item) => typeof item === 'object')) return fieldText(name, value);
    const items = value.map((item) => Object.entries(Object(item)).flatMap((field) => fieldText(...field)));
    return [`${name}:`, ...items.map((lines) => `  - ${lines.join('\n    ')}`)];
  });
  return fields.length > 0 ? fields.join('\n') : message;
}

function fieldText(name: string, value: unknown): string[] {
  const words = [value ?? []]
    .flat()
    .map((item) => (typeof item === 'string' ? item : inspect(item)))
    .join(', ');
  return words ? [`${name}: ${words}`] : [];
}

function bothEnds(lines: string[]): string[] {
  const skipped = lines.length - 2 * OUTPUT_ENDS;
  if (skipped <= 1) return lines;
  return [
    ...lines.slice(0, OUTPUT_ENDS),
    `… ${plural(skipped, 'more line')} (fak logs --json has all)`,
    ...lines.slice(-OUTPUT_ENDS),
  ];
}

/** The text of a run's log. Each switch to another turn's log gets a heading. */
export async function* transcriptText(items: AsyncIterable<LogItem>, layout: TextLayout): AsyncGenerator<string> {
  let currentLog: string | null | undefined;
  for await (const { turn, steps, rejected } of items) {
    const lines = [
      ...steps.flatMap((step) => stepLines(step, layout)),
      ...(rejected ? [rejectionLine(turn, layout)] : []),
    ];
    if (lines.length === 0) continue;
    const heading = turn.log_path === currentLog ? '' : `${currentLog ? '\n' : ''}${turnHeading(turn, layout)}\n`;
    currentLog = turn.log_path;
    yield withoutCiCommands(`${heading}${lines.join('\n')}\n`);
  }
  if (!currentLog) yield 'Nothing is in the log.\n';
}
