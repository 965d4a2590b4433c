import * as z from 'zod';
import { usageError } from '../../support/errors.ts';
import { paragraphs } from '../../support/prompt-layout.ts';
import { oneLine } from '../../support/text.ts';
import type { Source, SourceItem } from './backlog.ts';
import { itemKey } from './backlog.ts';
import { withPlainSpaces } from './outline.ts';
import { keyword, listOf, parseRecords, rankOf, record, underHeadings, withPlainKeys, words } from './records.ts';
import { blockingIssues } from './references.ts';

export const GH_COMMAND = 'gh issue list --json number,title,body,labels,state,url';

const ADDRESS = /^https?:\/\/[^/]+\/([\w.-]+\/[\w.-]+)\/issues\/(\d+)$/;
const PRIORITY_LABEL = /^(?:prio(?:rity)?\W*(.+)|(p\d\b.*)|(\w+)\W+prio(?:rity)?|(critical|urgent))$/i;

/** GraphQL wraps a list in `nodes`, and the REST API gives a count in place of some lists. */
function connection<T>(member: z.ZodType<T>): z.ZodType<T[]> {
  const unwrap = (value: unknown) => (typeof value === 'number' ? [] : (withPlainKeys(value).nodes ?? value));
  return z.preprocess(unwrap, listOf(member)).default([]);
}

const number = words.pipe(z.string().regex(/^\d+$/, 'must be a whole number'));

const Issue = record({
  number: number.optional(),
  title: words,
  body: words.default(''),
  state: keyword.pipe(z.enum(['open', 'closed', 'merged'], 'must be OPEN or CLOSED')).default('open'),
  closed: z.boolean().optional(),
  url: words.optional(),
  htmlurl: words.optional(),
  labels: connection(z.union([words, record({ name: words }).transform(({ name }) => name)])),
  comments: connection(record({ body: words.default('') })),
  blockedby: connection(record({ number, url: words.optional() })),
});

function priorityOf(labels: readonly string[]): number | undefined {
  const ranks = labels.flatMap((label) => rankOf(PRIORITY_LABEL.exec(label)?.slice(1).join('') ?? '') ?? []);
  return ranks.length > 0 ? Math.min(...ranks) : undefined;
}

/** An issue that nobody has ranked goes after the urgent ones, and before those that were ranked low. */
const UNRANKED = 2.5;

function itemOf(name: string, issue: z.output<typeof Issue>): SourceItem {
  const { title, body, state, closed, url, htmlurl: address = url, labels, comments, blockedby } = issue;
  const [, repository, numberInAddress] = ADDRESS.exec(address ?? '') ?? [];
  const id = issue.number ?? numberInAddress;
  if (id === undefined) throw usageError(`${name} does not give the issues' numbers; use ${GH_COMMAND}`);
  const isOurs = (other: string | undefined): boolean => !other || ADDRESS.exec(other)?.[1] === repository;
  const linked = blockedby.filter((blocker) => !repository || isOurs(blocker.url)).map((blocker) => blocker.number);
  const finished = closed ?? state !== 'open';
  const discussion = underHeadings({ Comments: comments.map((comment) => comment.body).join('\n\n---\n\n') });
  return {
    id,
    title: oneLine(title),
    text: paragraphs(title, body, ...discussion).trim(),
    context: '',
    after: finished
      ? []
      : [...linked, ...blockingIssues(withPlainSpaces(body), repository)].filter((other) => other !== id),
    key: itemKey(id, title),
    closes: `${repository ?? ''}#${id}`,
    finished,
    priority: priorityOf(labels) ?? UNRANKED,
  };
}

/** The JSON of `gh issue list`, or of GitHub's REST API, which lists pull requests too. */
export function readGitHub(name: string, values: readonly unknown[]): Source {
  const records = values.filter((value) => !withPlainKeys(value).pullrequest);
  const items = parseRecords(name, 'issue', records, Issue).map((issue) => itemOf(name, issue));
  // Two queries that are joined may both have found an issue.
  const distinct = [...new Map(items.map((item) => [item.closes, item])).values()];
  const hasBodies =
    records.length === 0 || records.some((value) => Object.keys(Object(value)).some((key) => /^body$/i.test(key)));
  return {
    format: 'github',
    items: distinct.sort((a, b) => Number(a.id) - Number(b.id)),
    warnings: hasBodies ? [] : [`${name} holds only the issues' titles. For their text, use ${GH_COMMAND}`],
  };
}
