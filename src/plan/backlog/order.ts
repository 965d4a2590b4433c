import { usageError } from '../../support/errors.ts';
import { grouped, listed, oneLine } from '../../support/text.ts';
import type { Backlog, ItemWithContext, Skipped, Source, SourceItem } from './backlog.ts';

const MOST_OPEN_ITEMS = 2000;

/** An id goes into a variable, a header and a branch's name. */
const USABLE_ID = /^\w[\w .:/#+-]{0,79}$/;

/** Readers call this before they work out an order, which takes longer with each item. */
export function assertFewEnough(name: string, open: number): void {
  if (open <= MOST_OPEN_ITEMS) return;
  throw usageError(`${name} has ${grouped(open)} open items, and a wave takes ${grouped(MOST_OPEN_ITEMS)}; split it`);
}

function byId<T extends SourceItem>(name: string, items: readonly T[]): Map<string, T> {
  const found = new Map<string, T>();
  for (const item of items) {
    const id = oneLine(item.id, 80);
    if (!USABLE_ID.test(item.id)) {
      throw usageError(
        `${name}: "${id}" cannot be an item's id; use at most 80 ASCII letters, digits, dots and dashes`,
      );
    }
    if (found.has(item.id)) throw usageError(`${name} has two open items with the id ${id}; give one of them another`);
    found.set(item.id, item);
  }
  return found;
}

/** The order given, except that what an item depends on moves up to just before it. A cycle is an error. */
export function dependenciesFirst<T extends SourceItem>(name: string, items: readonly T[]): T[] {
  const known = byId(name, items);
  const ordered = new Set<T>();
  const trail: string[] = [];
  const visit = (item: T | undefined): void => {
    if (!item || ordered.has(item)) return;
    if (trail.includes(item.id)) {
      const cycle = [...trail.slice(trail.indexOf(item.id)), item.id].join(' waits for ');
      throw usageError(`${name} has a cycle: ${oneLine(cycle, 600)}; remove one of these dependencies`);
    }
    trail.push(item.id);
    for (const id of item.after) visit(known.get(id));
    trail.pop();
    ordered.add(item);
  };
  for (const item of items) visit(item);
  return [...ordered];
}

/** Makes each item depend on the open items of the step before its own. A step with none is passed over. */
export function inSteps(steps: readonly (readonly SourceItem[])[]): SourceItem[] {
  let previous: string[] = [];
  return steps.flatMap((step) => {
    const items = step.map((item) => ({ ...item, after: [...item.after, ...previous] }));
    const open = step.filter(({ finished, held }) => !finished && !held).map(({ id }) => id);
    if (open.length > 0) previous = open;
    return items;
  });
}

export const byPriority = (a: SourceItem, b: SourceItem): number =>
  (a.priority ?? Number.MAX_SAFE_INTEGER) - (b.priority ?? Number.MAX_SAFE_INTEGER);

/** The open items of a source, in the order of work. What depends on an item that is held is left out with it. */
export function backlogOf(name: string, { format, items: all, warnings }: Source): Backlog {
  const unfinished = all.filter(({ finished }) => !finished);
  assertFewEnough(name, unfinished.length);
  const open = dependenciesFirst(name, unfinished.sort(byPriority));
  const items = new Map<string, ItemWithContext>();
  const skipped = new Map<string, Skipped>();
  for (const { id, title, text, context, key, closes, held, after } of open) {
    const awaited = after.filter((other) => skipped.has(other));
    const reason = held ?? (awaited.length > 0 && `it depends on ${listed(awaited)}`);
    if (reason) skipped.set(id, { id, title, reason });
    else
      items.set(id, {
        id,
        title,
        text,
        context,
        key,
        closes,
        after: [...new Set(after)].filter((id) => items.has(id)),
      });
  }
  const finished = all.length - open.length;
  return { format, items: [...items.values()], finished, skipped: [...skipped.values()], warnings };
}
