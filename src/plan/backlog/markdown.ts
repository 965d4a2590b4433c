// A Markdown checklist, and spec-kit's tasks.md, which is one with ids, phases and marks for what may run side by side.

import { groupBy, memoised } from '../../support/collections.ts';
import { usageError } from '../../support/errors.ts';
import { wholeSentences } from '../../support/sentences.ts';
import { listed, oneLine, plural } from '../../support/text.ts';
import type { Source, SourceItem } from './backlog.ts';
import { itemKey } from './backlog.ts';
import { assertFewEnough, dependenciesFirst, inSteps } from './order.ts';
import { type Checkbox, lineage, outline, type Section } from './outline.ts';
import { statedDependencies } from './references.ts';

const SPEC_KIT_ID = /^[*_`[]*(T\d{2,4}(?:[a-zA-Z]|[.-]\d+)?)(?![a-zA-Z\d])[*_`\]]*[:.]?[*_]*\s*/;
/** Such as `US-001:`. It counts only where every item has one, since `UTF-8` may start an item too. */
const TRACKER_ID = /^[*_`[]*([A-Z]{2,10}-\d+(?:\.\d+)*)(?![\w-])[*_`\]]*(?::|\s[-–—])?[*_]*\s*/;
const LEADING_TAGS = /^(?:\[[\w -]{1,12}\](?!\()\s*)+/;
/** Not the stars of a path such as `src/**`. */
const BOLD = /(?<![\w/*])\*\*(\w[^*]*)\*\*/g;
const CRITERIA = /^[\W\d]*(acceptance( criteria)?|success criteria|definition of done|done when)\W*$/i;
const PHASE = /^[\W\d]*(phase|stage|milestone|wave)\s+\w/i;
/** The parts of spec-kit's template that tell an agent to work through all the tasks, and quote them. */
const ABOUT_ALL_TASKS = /^\W*(format:|dependencies|execution|parallel|implementation strategy)/i;

/** Every item pays for its context again. The limit is for each level of headings, so the nearest is never left out. */
const MOST_CONTEXT_CHARACTERS = 16_000;

const isCheckbox = (block: string | Checkbox): block is Checkbox => typeof block !== 'string';
const isTicked = (mark: string): boolean => /[xX✓✔✅☑]/u.test(mark);
const rawOf = (block: string | Checkbox): string => (isCheckbox(block) ? block.raw : block);
const tidied = (text: string): string => text.replace(/\n{3,}/g, '\n\n').trim();

function isCriterion({ label, section }: Checkbox): boolean {
  return CRITERIA.test(label) || CRITERIA.test(section.title);
}

/**
 * A PRD may give each story a heading with an id, and keep checkboxes for its criteria. Then the story is the item, and
 * is finished when all its boxes are ticked.
 */
function storiesAsCheckboxes(sections: Section[]): Section[] {
  const storyOf = (section: Section) => lineage(section).find(({ title }) => TRACKER_ID.test(title));
  const parts = groupBy(sections, (section) => storyOf(section)?.title ?? '');
  return sections.flatMap((section) => {
    const story = storyOf(section);
    if (!story) return section;
    const blocks = (parts.get(story.title) ?? []).flatMap((part) => part.blocks);
    const boxes = blocks.filter(isCheckbox);
    const [first] = boxes;
    if (!first || !boxes.every(isCriterion)) return section;
    if (section !== story) return [];
    const text = tidied([story.title, '\n', ...blocks.slice(1).map(rawOf)].join(''));
    const mark = boxes.every((box) => isTicked(box.mark)) ? 'x' : '';
    const holder: Section = { ...story, title: '', blocks: [] };
    holder.blocks.push({ ...first, mark, text, raw: text, label: '', nestedMarks: [], section: holder });
    return holder;
  });
}

/** The checkboxes that are work, and the pattern of their ids if they have their own. */
function workIn(all: Checkbox[]): { boxes: Checkbox[]; idPattern?: RegExp } {
  const numbered = all.filter(({ text }) => SPEC_KIT_ID.test(text));
  // One item among others may just start with a word such as "T100".
  if (numbered.length >= Math.min(2, all.length) && numbered.length * 3 >= all.length) {
    // Other sections hold spec-kit's own lists of what to look over.
    const withTasks = new Set(numbered.map(({ section }) => section));
    const isTask = (box: Checkbox): boolean => SPEC_KIT_ID.test(box.text) || !isCriterion(box);
    return { boxes: all.filter((box) => withTasks.has(box.section) && isTask(box)), idPattern: SPEC_KIT_ID };
  }
  const boxes = all.filter((box) => !isCriterion(box));
  const ids = new Set(boxes.map(({ text }) => TRACKER_ID.exec(text)?.[1]));
  return { boxes, idPattern: ids.size === boxes.length && !ids.has(undefined) ? TRACKER_ID : undefined };
}

/** What an item in a section is told: all that is no item, but for the sections that hold only other items. */
function contextReader(
  sections: Section[],
  boxes: Checkbox[],
): { contextOf: (section: Section) => string; isCut: boolean } {
  const work = new Set<string | Checkbox>(boxes);
  const holders = new Set(boxes.flatMap(({ section }) => lineage(section)));
  const texts = new Map<Section | undefined, string>();
  for (const section of sections) {
    const holder = lineage(section).findLast((each) => holders.has(each));
    const blocks = section.blocks.filter((block) => !work.has(block));
    texts.set(holder, `${texts.get(holder) ?? ''}${blocks.map(rawOf).join('')}\n\n`);
  }
  const long = [...texts].filter(([, text]) => text.length > MOST_CONTEXT_CHARACTERS);
  for (const [holder, text] of long) {
    texts.set(holder, `${wholeSentences(text, MOST_CONTEXT_CHARACTERS)}\n\n[The rest is left out for length.]\n\n`);
  }
  const textsAround = (section: Section): string[] => lineage(section).map((each) => texts.get(each) ?? '');
  return { contextOf: memoised((section) => tidied(textsAround(section).join(''))), isCut: long.length > 0 };
}

interface ListedItem extends SourceItem {
  box: Checkbox;
  isParallel: boolean;
}

function itemOf(box: Checkbox, idPattern: RegExp | undefined, context: string): ListedItem {
  const { mark, text, label, section, place } = box;
  const [prefix = '', ownId] = idPattern?.exec(text) ?? [];
  const words = text.slice(prefix.length);
  const tags = idPattern === SPEC_KIT_ID ? (LEADING_TAGS.exec(words)?.[0] ?? '') : '';
  const [firstLine = ''] = words.slice(tags.length).split('\n', 1);
  const title = oneLine(firstLine).replace(BOLD, '$1');
  // The places that it depends on change when an item is added above them.
  const subject = title.replace(/\s*\((depends on|blocked by|after)\b[^()]*\)/gi, '');
  const isStruck = /^~~[^~]+~~$/.test(title);
  return {
    id: ownId ?? String(place),
    title,
    text: label ? `${label}\n${text}` : text,
    context,
    after: [],
    key: ownId ? itemKey(ownId, subject) : itemKey(section.title, label, subject),
    finished: isTicked(mark) || isStruck,
    held: mark === '' ? undefined : `its box holds "${mark}"`,
    box,
    isParallel: /\[P\]/i.test(tags),
  };
}

/** Two items with the same words are two items. */
function withDistinctKeys(items: ListedItem[]): ListedItem[] {
  const twins = groupBy(items, ({ key }) => key);
  for (const group of twins.values()) for (const [at, item] of group.entries()) item.key += at > 0 ? `-${at}` : '';
  return items;
}

const phaseOf = ({ box }: ListedItem): Section | undefined =>
  lineage(box.section).findLast(({ title }) => PHASE.test(title));

/** Phases follow each other. So do spec-kit's tasks, but for those next to each other that are marked `[P]`. */
function stepsOf(items: ListedItem[], isSpecKit: boolean): ListedItem[][] {
  const steps: ListedItem[][] = [];
  for (const item of items) {
    const step = steps.at(-1);
    const last = step?.at(-1);
    const isBeside = last && phaseOf(last) === phaseOf(item) && (!isSpecKit || (last.isParallel && item.isParallel));
    if (isBeside) step?.push(item);
    else steps.push([item]);
  }
  return steps;
}

/** The open items, each with what its text says that it depends on, and with what its place implies. */
function openInOrder(name: string, items: ListedItem[], isSpecKit: boolean): SourceItem[] {
  const open = items.filter(({ finished, title }) => !finished && title);
  assertFewEnough(name, open.length);
  const ids = items.map(({ id }) => id);
  for (const item of open) item.after = statedDependencies(item.text, ids).filter((id) => id !== item.id);
  // A dependency that is written down wins over the order of the lines.
  const ordered = dependenciesFirst(name, open);
  const inSequence = ordered.filter((item) => isSpecKit || phaseOf(item));
  const chained = new Map(inSteps(stepsOf(inSequence, isSpecKit)).map((item) => [item.id, item]));
  return ordered.map((item) => chained.get(item.id) ?? item);
}

export function readMarkdown(name: string, markdown: string): Source | undefined {
  const sections = storiesAsCheckboxes(outline(markdown));
  const all = sections.flatMap(({ blocks }) => blocks.filter(isCheckbox));
  if (all.length === 0) return undefined;
  const { boxes, idPattern } = workIn(all);
  if (boxes.length === 0) {
    throw usageError(`${name} has checkboxes only as acceptance criteria, so it is one task; use fak run --task`);
  }
  const isSpecKit = idPattern === SPEC_KIT_ID;
  const isAboutAllTasks = (section: Section): boolean =>
    isSpecKit && lineage(section).some(({ title }) => ABOUT_ALL_TASKS.test(title));
  const { contextOf, isCut } = contextReader(
    sections.filter((section) => !isAboutAllTasks(section)),
    boxes,
  );
  const items = withDistinctKeys(boxes.map((box) => itemOf(box, idPattern, contextOf(box.section))));
  const finished = items.filter((item) => item.finished);
  const withOpenParts = finished.filter(({ box }) => box.nestedMarks.includes('')).map(({ id }) => id);
  const work = new Set(boxes);
  const leftOut = all.filter((box) => box.mark === '' && !work.has(box) && !isCriterion(box)).length;
  return {
    format: isSpecKit ? 'spec-kit' : 'checklist',
    items: [...finished, ...openInOrder(name, items, isSpecKit)],
    warnings: [
      isCut && 'The text around the items is long, so agents get only its start.',
      withOpenParts.length > 0 && `Ticked, and so skipped, though a box under it is open: ${listed(withOpenParts)}.`,
      leftOut > 0 &&
        `Not taken as work: ${plural(leftOut, 'open checkbox line')} in sections that hold no task with an id.`,
    ].filter((warning) => warning !== false),
  };
}
