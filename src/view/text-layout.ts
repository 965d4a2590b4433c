import { printable } from '../support/text.ts';
import { type Paint, paintFor } from './paint.ts';

/** Lays out lines of text for one stream. */
export interface TextLayout {
  paint: Paint;
  /** On a terminal, one line broken between words to fit beside a margin. Anywhere else it stays whole. */
  wrap: (text: string, margin: number) => string[];
  /** `label` and then the text, whose wrapped lines are indented to where the text starts. */
  labelled: (indent: number, label: string, text: string) => string[];
  /** Remarks beside a label at the left edge, as in `Tokens   1,200 of 65,536`. With no remark there is no line. */
  row: (label: string, ...remarks: (string | false | null | undefined)[]) => string[];
  /** The lines under a heading, or nothing if there are none. */
  section: (heading: string, lines: string[]) => string[];
  /** Someone else's lines behind a bar, so that none of them can pass for ours. */
  quote: (indent: number, lines: readonly string[]) => string[];
}

const NARROWEST_TEXT = 20;
export const ROW_LABEL_WIDTH = 9;

export function layoutFor(stream: NodeJS.WriteStream): TextLayout {
  const paint = paintFor(stream);
  const wrap = (text: string, margin: number): string[] => {
    if (!stream.isTTY || !stream.columns) return [text];
    const room = Math.max(NARROWEST_TEXT, stream.columns - margin);
    if (text.length <= room) return [text];
    const wordsThatFit = `\\S.{0,${room - 1}}(?= |$)`;
    // A word longer than the line, such as a path, stays whole so that it can be copied.
    return text.match(new RegExp(`(?:^ *)?(?:${wordsThatFit}|\\S+)`, 'gs')) ?? [];
  };
  const labelled: TextLayout['labelled'] = (indent, label, text) => {
    const margin = indent + label.length;
    const first = ' '.repeat(indent) + paint('quiet', label);
    return wrap(text, margin).map((line, index) => (index === 0 ? first : ' '.repeat(margin)) + line);
  };
  return {
    paint,
    wrap,
    labelled,
    row(label, ...remarks) {
      const text = remarks.filter(Boolean).join(' · ');
      return text ? labelled(0, label.padEnd(ROW_LABEL_WIDTH), text) : [];
    },
    section: (heading, lines) => (lines.length > 0 ? [paint('strong', heading), ...lines] : []),
    quote(indent, lines) {
      const bar = `${' '.repeat(indent)}${paint('quiet', '│')} `;
      return lines.flatMap((line) => wrap(line, indent + 2)).map((line) => (bar + line).trimEnd());
    },
  };
}

export function textLines(text: string): string[] {
  return printable(text)
    .replaceAll('\t', '  ')
    .replace(/^\n+/, '')
    .trimEnd()
    .split(/[\n\u2028\u2029]/);
}

/** The last lines of a program's output. */
export function lastLines(text: string, most: number): string[] {
  const lines = textLines(text).filter((line) => line.trim() !== '');
  return lines.length > most ? ['…', ...lines.slice(-most)] : lines;
}

/** CI runners obey `##[command]` and `##vso[command]` anywhere in a line. */
export function withoutCiCommands(text: string): string {
  return text.replace(/##(?=\w*\[)/g, '## ');
}

export const widest = (cells: readonly string[]): number =>
  cells.reduce((most, cell) => Math.max(most, cell.length), 0);

/** Joins sections of lines, and leaves out the empty ones. */
export function joinSections(sections: readonly string[][]): string {
  const texts = sections.map((lines) => withoutCiCommands(lines.join('\n')));
  return `${texts.filter(Boolean).join('\n\n')}\n`;
}
