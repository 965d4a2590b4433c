import * as z from 'zod';
import { groupBy } from '../../support/collections.ts';
import { usageError } from '../../support/errors.ts';
import { bullets, paragraphs } from '../../support/prompt-layout.ts';
import { oneLine } from '../../support/text.ts';
import type { Source, SourceItem } from './backlog.ts';
import { itemKey } from './backlog.ts';
import { assertFewEnough, byPriority, inSteps } from './order.ts';
import { listOf, parseRecords, priority, record, underHeadings, words, yesOrNo } from './records.ts';

/** Some generators write a criterion as an object. */
const criterion = z.union([words, z.looseObject({}).transform((fields) => JSON.stringify(fields))]);

const Story = record({
  id: words.optional(),
  title: words,
  description: words.optional(),
  acceptancecriteria: listOf(criterion),
  notes: listOf(criterion),
  priority,
  passes: yesOrNo.default(false),
  dependson: listOf(words),
  dependencies: listOf(words),
});

/** ralph's prd.json. `prd` has plain keys. */
export function readRalph(name: string, prd: Record<string, unknown>): Source {
  const stories = parseRecords(name, 'story', [prd.userstories].flat(), Story);
  const about = [prd.project ?? prd.name, prd.description].map((text) => words.safeParse(text).data);
  const context = paragraphs(...about).trim();
  const items = stories.map((story, at): SourceItem => {
    const { id = String(at + 1), title, description, acceptancecriteria, notes } = story;
    const details = { 'Acceptance criteria': bullets(acceptancecriteria), Notes: notes.join('\n') };
    return {
      id,
      title: oneLine(title),
      text: paragraphs(title, description, ...underHeadings(details)).trim(),
      context,
      after: [...story.dependson, ...story.dependencies],
      key: itemKey(story.id, title),
      finished: story.passes,
      priority: story.priority,
    };
  });
  assertFewEnough(name, items.filter(({ finished }) => !finished).length);
  const ids = new Set(items.map(({ id }) => id));
  for (const { id, after, finished } of items) {
    const unknown = after.find((other) => !ids.has(other));
    if (unknown === undefined || finished) continue;
    throw usageError(`${name}: ${oneLine(id, 80)} depends on "${oneLine(unknown, 80)}", and no story has that id`);
  }
  if (items.some(({ after }) => after.length > 0)) return { format: 'ralph', items, warnings: [] };
  // ralph works one story after the other, so a story may build on any before it without saying so.
  const steps = groupBy(items.toSorted(byPriority), (item) => String(item.priority));
  return { format: 'ralph', items: inSteps([...steps.values()]), warnings: [] };
}
