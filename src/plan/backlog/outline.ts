import { Lexer, type MarkedToken, type Tokens } from 'marked';

/** A heading, or the document itself, with what stands under it up to the next heading. */
export interface Section {
  title: string;
  depth: number;
  parent?: Section;
  /** The heading's own line comes first. */
  blocks: (string | Checkbox)[];
}

/** A list item that starts with a box. */
export interface Checkbox {
  /** What stands in the box, without spaces. */
  mark: string;
  /** Among all the document's checkboxes, from 1. */
  place: number;
  /** What follows the box, with its sub-points. */
  text: string;
  /** The whole list item. */
  raw: string;
  /** The marks of the checkboxes among its sub-points. */
  nestedMarks: string[];
  /** The words that lead in to its list: a paragraph that ends with a colon, or the list item above it. */
  label: string;
  section: Section;
}

const FRONT_MATTER = /^\s*---[ \t]*\n(?:[\w-]+:.*\n(?:.*\n)*?)?---[ \t]*\n/;
const BOX = /^\s*\S+\s+\\?\[([^\]\n]{0,3}?)\\?\](?![([:]\S*[)\]/])[ \t]*/;
const MARKS = /^[xX✓✔✅☑~/>?!-]?\ufe0f?$/u;
/** What word processors and hasty typing make of a checkbox's bullet and spaces, which Markdown would not read as a list. */
const LOOSE_BULLET = /^([ \t]*)[-*+•–—] ?(?=\[[ xX]?\])/gm;

/** Text that was pasted from a page or a word processor has no-break spaces where nobody sees them. */
export const withPlainSpaces = (text: string): string => text.replace(/[\u00a0\u202f]/g, ' ');

/** The blocks of a Markdown text. What is inside a paragraph is not parsed, which no text can then make slow. */
export function blocksOf(markdown: string): MarkedToken[] {
  return new Lexer().blockTokens(markdown) as MarkedToken[];
}

function boxOf(item: Tokens.ListItem): { mark: string; text: string } | undefined {
  const [box, inside] = BOX.exec(item.raw) ?? [];
  const mark = inside?.trim();
  if (box === undefined || mark === undefined || !MARKS.test(mark)) return undefined;
  return { mark, text: item.raw.slice(box.length).trim() };
}

function subItems(item: Tokens.ListItem): Tokens.ListItem[] {
  return (item.tokens as MarkedToken[]).flatMap((token) => (token.type === 'list' ? token.items : []));
}

function marksWithin(item: Tokens.ListItem): string[] {
  return subItems(item).flatMap((sub) => [boxOf(sub)?.mark ?? [], marksWithin(sub)].flat());
}

/** The sections of a document, in order. Boxes in code, quotes and comments are no checkboxes. */
export function outline(markdown: string): Section[] {
  const text = withPlainSpaces(markdown).replace(FRONT_MATTER, '').replace(LOOSE_BULLET, '$1- ');
  let section: Section = { title: '', depth: 0, blocks: [] };
  const sections = [section];
  let places = 0;

  function addListItem(item: Tokens.ListItem, label: string): void {
    const box = boxOf(item);
    const nestedMarks = marksWithin(item);
    if (box) {
      section.blocks.push({ ...box, place: places + 1, raw: `${item.raw.trimEnd()}\n`, nestedMarks, label, section });
      places += 1 + nestedMarks.length;
    } else if (nestedMarks.length === 0) {
      section.blocks.push(`${item.raw.trimEnd()}\n`);
    } else {
      const [firstLine = ''] = item.text.split('\n', 1);
      for (const sub of subItems(item)) addListItem(sub, firstLine);
    }
  }

  let label = '';
  for (const block of blocksOf(text)) {
    if (block.type === 'heading') {
      let parent = section;
      while (parent.parent && parent.depth >= block.depth) parent = parent.parent;
      section = { title: block.text, depth: block.depth, parent, blocks: [] };
      sections.push(section);
    }
    if (block.type === 'list') for (const item of block.items) addListItem(item, label);
    else if (block.type !== 'hr' && !block.raw.trimStart().startsWith('<!--')) section.blocks.push(block.raw);
    if (block.type !== 'space')
      label = (block.type === 'paragraph' && /.*:[*_]*$/m.exec(lastLine(block.text))?.[0]) || '';
  }
  return sections;
}

function lastLine(text: string): string {
  return text.trimEnd().slice(-200).split('\n').at(-1) ?? '';
}

/** The section and those that hold it, the outermost first. */
export function lineage(section: Section): Section[] {
  return section.parent ? [...lineage(section.parent), section] : [section];
}
