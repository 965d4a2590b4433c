// Word processors, chats and web pages swap plain characters for ones that look the same. The shell and git do not
// take one for the other, and a check that was changed in this way can even pass. So they are refused, by name.
import { usageError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';

const QUOTE = '[‘-‟«»‹›′″＂＇]';
const DASH = '[‐-―−﹘﹣－]';
const SPACE = '[\\u00a0\\u2000-\\u200a\\u202f\\u205f]';
const INVISIBLE = '[\\u0085\\u00ad\\u200b\\u200e\\u200f\\u2028-\\u202e\\u2060-\\u2069\\ufeff]';
/** Some scripts and emoji need these, so they may stand inside quotes and names. */
const SCRIPT_SPACING = '[\\u3000\\u200c\\u200d]';
const HTML_ENTITY = '&(?:amp|lt|gt|quot|apos|nbsp|#x?[\\da-f]+);';

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'), 'u');

const KINDS: [RegExp, name: string, remedy: string][] = [
  [anyOf(QUOTE), 'a curly quote', 'use a straight one'],
  [anyOf(DASH), 'a typographic dash', 'type - or -- in its place'],
  [anyOf(SPACE), 'a no-break space or the like', 'type a plain space in its place'],
  [anyOf(INVISIBLE, SCRIPT_SPACING), 'an invisible character', 'type that part again'],
  [/…/, 'an ellipsis', 'type three dots in its place'],
  [/•/, 'a bullet', 'start the items of a list with -'],
  [anyOf(HTML_ENTITY), 'an HTML entity', 'type the character that it stands for'],
];

const UNSEEN = anyOf(SPACE, INVISIBLE);
const ANY = anyOf(...KINDS.map(([{ source }]) => source));
/** The apostrophe of "don’t" is no quote. */
const IN_SHELL_CODE = anyOf(`(?<!\\p{L})${QUOTE}|${QUOTE}(?!\\p{L})`, DASH, SCRIPT_SPACING, '[…•]', HTML_ENTITY);
/** Quoted text, an escaped character, a comment, or all from a here-document on. */
const SHELL_TEXT = /'[^']*'|"(?:[^"\\]|\\.)*"|\\.|(?<!\S)#[^\n]*|<<.*/gs;
/** Real names hold apostrophes and dashes, as in "Bob’s notes – old.md", but do not start or end with them. */
const IN_NAME = anyOf(`^(?:${QUOTE}|${DASH}|•)`, `${QUOTE}$`, '[‐‑−]');

/** Names the first such character in the text, with its remedy. */
export function describeTypography(text: string, pattern: RegExp = ANY): string | undefined {
  const [found] = pattern.exec(text) ?? [];
  const [, name, remedy] = KINDS.find(([kind]) => found !== undefined && kind.test(found)) ?? [];
  if (!found) return undefined;
  const code = found.length > 1 ? found : `U+${found.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`;
  return `${name} (${code}); ${remedy}`;
}

/** The problem of a path, a name or an address, if it has one. */
export function typographyInName(text: string): string | undefined {
  return describeTypography(text, UNSEEN) ?? describeTypography(text, IN_NAME);
}

/** Visible ones may stand inside straight quotes, as in `grep -q '“' page.html`. */
export function typographyInCommand(text: string): string | undefined {
  return describeTypography(text, UNSEEN) ?? describeTypography(text.replace(SHELL_TEXT, ' '), IN_SHELL_CODE);
}

const FLAG_START = anyOf(`^(?:${INVISIBLE}|${SPACE}|${QUOTE})*(?:-|${DASH}){1,3}${INVISIBLE}*[a-z]`);
const JOINED_FLAG = anyOf(`${SPACE}(?=(?:--|${DASH})[a-z])`);

/** The problem of an argument that was meant as a flag, such as `–solo`, or that a flag is stuck to. */
export function typographyInFlag(argument: string): string | undefined {
  const [firstWord = ''] = argument.split(/[ \n]/, 1);
  return FLAG_START.test(firstWord) ? describeTypography(firstWord) : describeTypography(argument, JOINED_FLAG);
}

export function refuseTypography(text: string, find: (text: string) => string | undefined): void {
  const problem = find(text);
  if (problem) throw usageError(`"${oneLine(text, 80)}" holds ${problem}`);
}
