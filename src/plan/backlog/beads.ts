import type * as z from 'zod';
import { groupBy } from '../../support/collections.ts';
import { bullets, paragraphs } from '../../support/prompt-layout.ts';
import { oneLine } from '../../support/text.ts';
import type { Source, SourceItem } from './backlog.ts';
import { assertFewEnough } from './order.ts';
import {
  keyword,
  listOf,
  parseRecords,
  priority,
  record,
  underHeadings,
  withPlainKeys,
  words,
  yesOrNo,
} from './records.ts';

/** The export has `depends_on_id` and `type`, and `bd show --json` has `id` and `dependency_type`. */
const Dependency = record({
  dependsonid: words.optional(),
  id: words.optional(),
  type: keyword.optional(),
  dependencytype: keyword.optional(),
}).transform(({ id = '', dependsonid = id, dependencytype = 'blocks', type = dependencytype }) => ({
  on: dependsonid,
  type,
}));

const Bead = record({
  id: words,
  title: words.default(''),
  description: words.optional(),
  design: words.optional(),
  acceptancecriteria: listOf(words),
  notes: words.optional(),
  status: keyword.default('open'),
  issuetype: keyword.default('task'),
  priority,
  createdat: words.default(''),
  deferuntil: words.optional(),
  ephemeral: yesOrNo.optional(),
  istemplate: yesOrNo.optional(),
  dependencies: listOf(Dependency),
  comments: listOf(record({ text: words.default('') })),
});
type Bead = z.output<typeof Bead>;

const FINISHED = ['closed', 'tombstone', 'done'];
const WORKABLE = ['open', 'in_progress', 'blocked'];
const BLOCKING = ['blocks', 'waits-for'];
/** Beads also keeps its agents' mail and bookkeeping as issues. */
const NOT_WORK = ['message', 'gate', 'molecule', 'agent', 'role', 'rig', 'convoy', 'event', 'merge-request', 'slot'];

const isFinished = ({ status }: Bead): boolean => FINISHED.includes(status);
const parentOf = ({ dependencies }: Bead): string => dependencies.find(({ type }) => type === 'parent-child')?.on ?? '';

function whyHeld(bead: Bead, hasOpenBlocker: boolean): string | undefined {
  const { status, issuetype, deferuntil, ephemeral, istemplate } = bead;
  if (NOT_WORK.includes(issuetype)) return `its type is ${issuetype}`;
  if (ephemeral || istemplate) return `it is ${ephemeral ? 'ephemeral' : 'a template'}`;
  if (deferuntil && Date.parse(deferuntil) > Date.now()) return `it is deferred until ${oneLine(deferuntil, 40)}`;
  // Without a blocker in the file, it waits for something that no agent can do.
  const isWorkable = WORKABLE.includes(status) && (status !== 'blocked' || hasOpenBlocker);
  return isWorkable ? undefined : `its status is ${oneLine(status, 40)}`;
}

function textOf({ title, description, design, acceptancecriteria, notes, comments }: Bead): string {
  const details = underHeadings({
    Design: design,
    'Acceptance criteria': acceptancecriteria.join('\n'),
    Notes: notes,
    Comments: bullets(comments.map(({ text }) => text)),
  });
  return paragraphs(title, description, ...details).trim();
}

/** beads' issues.jsonl, or the JSON of `bd list`. An epic is no work of its own: it stands for its children. */
export function readBeads(name: string, values: readonly unknown[]): Source {
  const issues = values.filter((value) => (withPlainKeys(value).type ?? 'issue') !== 'memory');
  // A merge can leave two lines for one issue. The later one counts, as it does in beads.
  const beads = new Map(parseRecords(name, 'issue', issues, Bead).map((bead) => [bead.id, bead]));
  const all = [...beads.values()];
  const open = new Set(all.filter((bead) => !isFinished(bead)).map(({ id }) => id));
  assertFewEnough(name, open.size);
  const children = groupBy(all, parentOf);
  const childrenOf = (id: string): string[] => (children.get(id) ?? []).map((child) => child.id);
  const isGroup = (id: string): boolean => beads.get(id)?.issuetype === 'epic' && children.has(id);

  /** People also mark a parent as blocked by its children, or the other way round, which only repeats that they belong together. */
  function blockersOf(bead: Bead): string[] {
    const relatives = [parentOf(bead), ...childrenOf(bead.id)];
    return bead.dependencies
      .filter(({ type, on }) => BLOCKING.includes(type) && !relatives.includes(on))
      .map(({ on }) => on);
  }

  function openWorkOf(ids: string[]): string[] {
    const isOpen = (id: string): boolean => open.has(id);
    const found = new Set(ids.filter(isOpen));
    // A set's iterator also visits what is added on the way.
    for (const id of found) if (isGroup(id)) for (const child of childrenOf(id).filter(isOpen)) found.add(child);
    return [...found].filter((id) => !isGroup(id));
  }

  function itemOf(bead: Bead): SourceItem {
    const { id, title } = bead;
    const item = { id, title: oneLine(title || id), key: id, priority: bead.priority };
    if (isFinished(bead)) return { ...item, text: '', context: '', after: [], finished: true };
    const family = new Set([bead]);
    for (const member of family) family.add(beads.get(parentOf(member)) ?? bead);
    const [, ...ancestors] = family;
    const blockers = [...family].flatMap(blockersOf);
    const after = openWorkOf([...blockers, ...childrenOf(id)]);
    const context = paragraphs(
      ...ancestors.toReversed().map((each) => paragraphs(each.title, each.description).trim()),
    );
    const held = [bead, ...ancestors.filter(({ status }) => status === 'deferred')]
      .map((each) => whyHeld(each, after.length > 0))
      .find(Boolean);
    return { ...item, text: textOf(bead), context: context.trim(), after, finished: false, held };
  }

  const oldestFirst = all.sort((a, b) => Date.parse(a.createdat) - Date.parse(b.createdat) || 0);
  return { format: 'beads', items: oldestFirst.filter(({ id }) => !isGroup(id)).map(itemOf), warnings: [] };
}
