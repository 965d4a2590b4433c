// Dependencies that are written in prose: "(depends on T002, T004-T006)" in a list, "Blocked by #12" in an issue.
import { blocksOf } from './outline.ts';

const DEPENDS = String.raw`(?<!\b(?:not|no longer|isn't) )\b(?:blocked[ -]by|depends[ -](?:up)?on|dependencies|requires|prerequisites?)\b`;
const SEPARATOR = String.raw`(?:[\s,;&+*_\`]|\band\b)`;

const NAME = String.raw`(?:(?:item|task)s? #?)?[A-Z]{0,10}-?\d+(?:\.\d+)*[a-z]?`;
const RANGE = String.raw`(${NAME})(?:\s?(?:[-–]|\.\.|to|through)\s?(${NAME}))?`;
const IN_A_LIST = new RegExp(
  String.raw`(?:${DEPENDS}|\bafter\b)[\s:*_\`]{1,9}((?:${RANGE}${SEPARATOR}{0,9}){1,100})(?<next>.?)`,
  'gi',
);

/** The items that a checkbox's text says it depends on. `ids` are all of the document's, in order. */
export function statedDependencies(text: string, ids: readonly string[]): string[] {
  const placeOf = (name: string): number => ids.indexOf(name.replace(/^(item|task)s? #?/i, ''));
  return [...text.matchAll(IN_A_LIST)].flatMap(({ 0: whole, 1: names = '', groups }) => {
    // "Requires 2 reviewers" and "retry after 3" name no item.
    const isPlainlyAnItem = /^(blocked|depends)/i.test(whole) && /^[).]?$/.test(groups?.next ?? '');
    if (/^\d/.test(names) && !isPlainlyAnItem) return [];
    return [...names.matchAll(new RegExp(RANGE, 'gi'))].flatMap(([, first = '', last = first]) =>
      placeOf(first) < 0 ? [] : ids.slice(placeOf(first), Math.max(placeOf(first), placeOf(last)) + 1),
    );
  });
}

const ISSUE = String.raw`(?:https?://[^\s/]{1,100}/([\w.-]{1,100}/[\w.-]{1,100})/issues/|([\w.-]{1,100}/[\w.-]{1,100})?#)(\d{1,9})\b`;
const IN_A_SENTENCE = new RegExp(
  String.raw`${DEPENDS}[\s:*_]{1,9}(?:issues? )?((?:${ISSUE}(?: \([^()\n]{0,200}\))?${SEPARATOR}{0,9}){1,100})`,
  'gi',
);
const AS_A_HEADING = new RegExp(String.raw`(?:^|\n)\W{0,9}${DEPENDS}\W{0,9}$`, 'i');

/** Lists and quotes are read by recursion, and one issue must not make the whole backlog unreadable. */
const DEEPLY_NESTED = /^[ \t>*+\d.)-]{60,}/gm;

/** The numbers of the issues that an issue's body says it waits for. `repository` is its own, as `owner/name`. */
export function blockingIssues(body: string, repository?: string): string[] {
  if (!new RegExp(DEPENDS, 'i').test(body)) return [];
  const lists: string[] = [];
  let isUnderHeading = false;
  for (const block of blocksOf(body.replace(DEEPLY_NESTED, ''))) {
    if (block.type === 'space' || block.type === 'code' || block.type === 'html' || block.type === 'blockquote')
      continue;
    if (isUnderHeading && block.type === 'list') lists.push(block.raw);
    // An issue form puts the answer in a paragraph. "None, but see #3" names no blocker.
    if (isUnderHeading && block.type === 'paragraph' && /^(#\d|https?:)/.test(block.text)) lists.push(block.raw);
    lists.push(...[...block.raw.matchAll(IN_A_SENTENCE)].map(([, issues = '']) => issues));
    isUnderHeading = (block.type === 'heading' || block.type === 'paragraph') && AS_A_HEADING.test(block.text);
  }
  return [...lists.join('\n').matchAll(new RegExp(ISSUE, 'g'))]
    .filter(([, inAddress, named = inAddress]) => !named || named.toLowerCase() === repository?.toLowerCase())
    .map((match) => String(Number(match[3])));
}
