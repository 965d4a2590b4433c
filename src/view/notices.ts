import { grouped } from '../support/text.ts';

/** These name rewritten and lost tests for the reviewer. The user has them in the lists under each check. */
const REPEATS_A_LIST = /^Under `.*?`, these (pass only because they were edited|ran on the base and no longer do): /;

/** The first of what was noticed, less what the lists of tests say already, and then a word on the rest. */
export function noticesToShow(notices: readonly string[], most: number): string[] {
  const news = [...new Set(notices)].filter((notice) => !REPEATS_A_LIST.test(notice));
  if (news.length <= most) return news;
  return [...news.slice(0, most), `and ${grouped(news.length - most)} more; --json has them all`];
}
