import type { Remark } from '../status/schema.ts';
import { grouped } from '../support/text.ts';

/** These name rewritten and lost tests for the reviewer. The user has them in the lists under each check. */
const REPEATS_A_LIST = /^Under `.*?`, these (pass only because they were edited|ran on the base and no longer do): /;

/** The first of what was noticed, less what the lists of tests say already, and then a word on the rest. */
export function noticesToShow(notices: readonly string[], most: number): string[] {
  const news = [...new Set(notices)].filter((notice) => !REPEATS_A_LIST.test(notice));
  return firstOf(news, most);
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
