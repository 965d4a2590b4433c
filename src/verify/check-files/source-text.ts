import { groupBy } from '../../support/collections.ts';

/** Offsets into a file. `end` is the first one after it. */
export interface Span {
  start: number;
  end: number;
}

/** Comments and string literals of JavaScript, Groovy and Kotlin. One that is left open runs to its end. */
const COMMENT_OR_STRING =
  /\/\/.*|\/\*[^]*?(?:\*\/|$)|"""[^]*?(?:"""|$)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|`(?:[^`\\]|\\[^])*`?/g;

/** The same length of text with comments and strings blanked, so that only code's brackets are left. */
export function codeOnly(text: string): string {
  return text.replace(COMMENT_OR_STRING, (found) => ' '.repeat(found.length));
}

export function withoutComments(text: string): string {
  return text.replace(COMMENT_OR_STRING, (found) => (found.startsWith('/') ? ' ' : found));
}

export function withoutSpace(text: string): string {
  return text.replace(/\s+/g, '');
}

/** The position after the bracket that closes the one at `open`, or the end of the code. */
export function afterClosing(code: string, open: number): number {
  let depth = 0;
  for (let at = open; at < code.length; at++) {
    const character = code.charAt(at);
    if ('{[('.includes(character)) depth++;
    else if ('}])'.includes(character) && --depth === 0) return at + 1;
  }
  return code.length;
}

/** The outermost blocks whose opening matches `head`, a pattern that ends with the block's bracket. */
export function blocksOf(text: string, head: RegExp): Span[] {
  const code = codeOnly(text);
  const spans: Span[] = [];
  for (const match of code.matchAll(new RegExp(head, 'g'))) {
    if (match.index < (spans.at(-1)?.end ?? 0)) continue;
    spans.push({ start: match.index, end: afterClosing(code, match.index + match[0].length - 1) });
  }
  return spans;
}

/** The outermost XML elements of these names, given as a pattern. */
export function elementsOf(xml: string, names: string): Span[] {
  const elements = new RegExp(`<(${names})(?:\\s[^<>]*)?(?<!/)>[^]*?(?:</\\1\\s*>|$)`, 'g');
  return [...xml.matchAll(elements)].map(({ index, 0: found }) => ({ start: index, end: index + found.length }));
}

export function withoutXmlComments(xml: string): string {
  return xml.replace(/<!--[^]*?(?:-->|$)/g, '');
}

export function textsOf(text: string, spans: readonly Span[]): string[] {
  return spans.map(({ start, end }) => text.slice(start, end));
}

/** The text with each span, in order and apart, replaced. By default they are removed. */
export function replaceSpans<S extends Span>(
  text: string,
  spans: readonly S[],
  replacement: (span: S, index: number) => string = () => '',
): string {
  const pieces = spans.map(
    (span, index) => text.slice(spans[index - 1]?.end ?? 0, span.start) + replacement(span, index),
  );
  return pieces.join('') + text.slice(spans.at(-1)?.end ?? 0);
}

/** A part of a file, with a key that finds its counterpart in another version of the file. */
export interface Section extends Span {
  key: string;
  text: string;
}

/**
 * The text with its `present` sections exchanged for the `wanted` ones. Each takes the place of one with the same key.
 * The others go on lines of their own where `placeOf` says, by default at the end.
 */
export function replaceByKey<S extends Section>(
  text: string,
  present: readonly S[],
  wanted: readonly S[],
  placeOf: (section: S) => number = () => text.length,
): string {
  const waiting = groupBy(wanted, ({ key }) => key);
  const exchanged = present.map((section) => ({ ...section, text: waiting.get(section.key)?.shift()?.text ?? '' }));
  const unplaced = new Set([...waiting.values()].flat());
  const inserted = wanted
    .filter((section) => unplaced.has(section))
    .map((section) => ({ start: placeOf(section), end: placeOf(section), text: `\n${section.text}\n` }));
  const edits = [...inserted, ...exchanged].sort((one, other) => one.start - other.start);
  return replaceSpans(text, edits, (edit) => edit.text);
}

/** The contents of the quoted strings in some code or configuration. */
export function quotedIn(text: string): string[] {
  return [...text.matchAll(/"([^"\n]*)"|'([^'\n]*)'|`([^`\n]*)`/g)].map(
    (match) => match[1] ?? match[2] ?? match[3] ?? '',
  );
}
