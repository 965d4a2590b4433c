import type { Span } from '../check-files/source-text.ts';

export type { Span };

/** What stands for a string in `Code.text`. */
export const asString = (text: string): string => '"'.repeat(text.length);

/** What stands for a comment in `Code.text`. */
export const asSpace = (text: string): string => text.replace(/[^\n]/g, ' ');

/** A source file in which patterns can be matched safely, since its strings and comments are blanked out. */
export class Code {
  readonly original: string;
  /** As long as the original. Every character of a string is `"`, its line breaks too, and comments are spaces. */
  readonly text: string;
  readonly #closers = new Map<number, number>();
  readonly #enclosing: Int32Array;
  readonly #lineStarts = [0];

  constructor(original: string, text: string) {
    this.original = original;
    this.text = text;
    this.#enclosing = new Int32Array(text.length);
    const open: number[] = [];
    for (let at = 0; at < text.length; at++) {
      this.#enclosing[at] = open.at(-1) ?? -1;
      if ('([{'.includes(text.charAt(at))) open.push(at);
      if (')]}'.includes(text.charAt(at))) this.#closers.set(open.pop() ?? -1, at);
      if (original[at] === '\n') this.#lineStarts.push(at + 1);
    }
  }

  slice({ start, end }: Span): string {
    return this.text.slice(start, end);
  }

  /** The innermost bracket that is open at this offset, or -1. */
  enclosing(at: number): number {
    return this.#enclosing[at] ?? -1;
  }

  /** What lies between this bracket and its partner. */
  inside(bracket: number): Span {
    return { start: bracket + 1, end: this.#closers.get(bracket) ?? bracket + 1 };
  }

  /** Whether a line of the original, counted from 1, has a part of the span. */
  touchesLine({ start, end }: Span, line: number | undefined): boolean {
    const lineStart = line === undefined ? undefined : this.#lineStarts[line - 1];
    if (line === undefined || lineStart === undefined) return false;
    return lineStart <= end && start < (this.#lineStarts[line] ?? Infinity);
  }

  /** The matches of a global pattern within the span, with their offsets in the file. */
  find(
    pattern: RegExp,
    within: Span = { start: 0, end: this.text.length },
  ): (Span & { groups: (string | undefined)[] })[] {
    return [...this.slice(within).matchAll(pattern)].map((match) => {
      const start = within.start + match.index;
      return { start, end: start + match[0].length, groups: match.slice(1) };
    });
  }

  /** Like `find`, but not in the brackets that the span holds. */
  findOutsideBrackets(pattern: RegExp, within: Span): Span[] {
    return this.find(pattern, within).filter(({ start }) => this.enclosing(start) === this.enclosing(within.start));
  }

  /** The parts between the separators that are outside brackets. They are trimmed, and empty ones are left out. */
  split(span: Span, separator: RegExp = /,/g): Span[] {
    const cuts = this.findOutsideBrackets(separator, span);
    const parts = [span.start, ...cuts.map(({ end }) => end)].map((start, index) => {
      const text = this.slice({ start, end: cuts[index]?.start ?? span.end });
      return { start: start + text.length - text.trimStart().length, end: start + text.trimEnd().length };
    });
    return parts.filter(({ start, end }) => start < end);
  }

  /** From `start` to the first match of a global pattern outside brackets, or to the end of the bracket around it. */
  upTo(pattern: RegExp, start: number): Span {
    const bracket = this.enclosing(start);
    const limit = bracket < 0 ? this.text.length : this.inside(bracket).end;
    pattern.lastIndex = start;
    let match = pattern.exec(this.text);
    while (match && match.index < limit && this.enclosing(match.index) !== bracket) match = pattern.exec(this.text);
    return { start, end: Math.min(match?.index ?? limit, limit) };
  }

  /** What precedes the offset on its line. */
  lineBefore(at: number): string {
    return this.text.slice(this.text.lastIndexOf('\n', at - 1) + 1, at);
  }

  /** The line at this offset and the lines that are indented under it. */
  indentedBlock(start: number): Span {
    const indent = this.lineBefore(start).search(/\S|$/);
    return this.upTo(new RegExp(`\\n[ \\t]{0,${indent}}[^\\s]`, 'g'), start);
  }
}
