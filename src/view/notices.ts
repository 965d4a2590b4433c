import type { Remark } from '../status/schema.ts';
import { grouped } from '../support/text.ts';

/** The first of what was noticed, and then a word on the rest. */
export function noticesToShow(notices: readonly string[], most: number): string[] {
  return firstOf([...new Set(notices)], most);
}

/** The first of the agents' remarks, each with who made it. */
export function remarksToShow(remarks: readonly Remark[] | undefined, most: number): string[] {
  const lines = (remarks ?? []).map(({ assignment, text }) => `${assignment ?? 'The reviewer'} says: ${text}`);
  return firstOf(lines, most);
}

function firstOf(lines: string[], most: number): string[] {
  if (lines.length <= most) return lines;
  return [...lines.slice(0, most), `and ${grouped(lines.length - most)} more; --json has them all`];
}
