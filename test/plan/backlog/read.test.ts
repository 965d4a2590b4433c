import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { pointToWave } from '../../../src/plan/backlog/as-task.ts';
import { backlogOf } from '../../../src/plan/backlog/order.ts';
import { readBacklogText, readSource } from '../../../src/plan/backlog/read.ts';

const fixture = (name) => readFileSync(`fixtures/backlogs/${name}`, 'utf8');
const read = (text) => backlogOf('list', readSource('list', typeof text === 'string' ? text : JSON.stringify(text)));
const order = ({ items }) => items.map(({ id, after }) => (after.length > 0 ? `${id}<${after}` : id)).join(' ');
const itemOf = (backlog, id) => backlog.items.find((item) => item.id === id);
const readSaved = async (bytes) => read(await readBacklogText('list', Readable.from([Buffer.from(bytes)])));

const FIXTURES = [
  ['TODO.md', 'checklist', '2 4 5'],
  ['tasks.md', 'spec-kit', 'T002 T003 T004<T002,T003 T005<T004 T006<T005,T004'],
  ['prd.json', 'ralph', 'US-002 US-003<US-002'],
  ['issues.jsonl', 'beads', 'tide-9z tide-1a.1 tide-4k<tide-1a.1'],
  ['issues.json', 'github', '35 31 36<31'],
];

test.each(FIXTURES)('%s gives its open items in order, however it was saved', async (name, format, expected) => {
  const text = fixture(name);
  const backlog = read(text);
  expect([backlog.format, order(backlog), backlog.finished]).toEqual([format, expected, 1]);
  const windows = `\ufeff${text.replaceAll('\n', '\r\n')}`;
  const utf16 = () => Buffer.from(windows, 'utf16le');
  const coloured = text.replace(/^.+$/gm, '\u001b[32m$&\u001b[0m');
  for (const saved of [
    windows,
    coloured,
    utf16(),
    utf16().swap16(),
    text.replaceAll('\n', '\r'),
    `\n${text.trimEnd()}`,
  ]) {
    expect(await readSaved(saved)).toEqual(backlog);
  }
});

test("an item has its own sub-points and the document's context, and none of its neighbours", () => {
  const { text, context } = itemOf(read(fixture('TODO.md')), '2');
  expect(text).toMatch(/^Accept times.*the office writes them.*keep the date of the row$/s);
  expect(context).toMatch(/prints the day's tides.*No new dependency.*one for each month/s);
  expect(context).not.toMatch(/bad height|header line|Output|feet/);

  const task = itemOf(read(fixture('tasks.md')), 'T005');
  expect([task.title, task.context]).toEqual(['Print a day in src/print.js', expect.stringMatching(/A sailor reads/)]);
  expect(task.context).not.toMatch(/description:|Parse times|A month's file/);

  const story = itemOf(read(fixture('prd.json')), 'US-003');
  expect(story.text).toMatch(/As a sailor.*- High water comes first\n- Times are local.*prints them so/s);
  expect(story.context).toBe("Tide tables\n\nPrint the day's tides for a harbour.");

  const bead = itemOf(read(fixture('issues.jsonl')), 'tide-1a.1');
  expect(bead.text).toMatch(/as minutes.*24:10 is read.*Summer time/s);
  expect(bead.context).toMatch(/one file a month/);
});

test('what waits for something that no agent can do is left out, with the reason', () => {
  expect(read(fixture('issues.jsonl')).skipped).toEqual([
    { id: 'tide-6m', title: 'Draw a curve', reason: 'its status is deferred' },
    { id: 'tide-7p', title: 'Colour the curve', reason: 'it depends on tide-6m' },
  ]);
  expect(read('- [-] Given up\n- [ ] Open').skipped).toMatchObject([{ id: '1', reason: 'its box holds "-"' }]);
});

test.each([
  ['other bullets', '* [ ] a\n\n+ [X] b\n\n1. [ ] c\n2) [ ] d', '1 3 4'],
  ['hasty boxes', '- [] a\n-[ ] b\n- [ ]c\n- [\u00a0] d\n• [ ] e\n- [ x ] f\n- \\[ \\] g', '1 2 3 4 5 7'],
  ['links that look like boxes', '- [x](https://example.invalid/)\n- [1] note\n- [ ] (maybe) a\n- [ ] [b](c)', '1 2'],
  ['comments, quotes and code', '<!--\n- [ ] a\n-->\n\n> - [ ] b\n\n    - [ ] c\n\n- [ ] d', '1'],
  ['boxes under a plain bullet', '- Backend\n\t- [ ] a\n\t- [ ] b\n- Frontend\n  - [ ] c', '1 2 3'],
  ['an empty box, and one struck out', '- [ ] \n- [ ] ~~a~~\n- [ ] b', '3'],
  ['no-break spaces', '- [ ] a (depends\u00a0on 2)\n- [ ] b\n## Done\u00a0when\n- [ ] c', '2 1<2'],
  ['a fence around it all', '```markdown\n- [ ] a\n- [ ] b\n```\n', '1 2'],
  [
    'phases',
    '## Phase 1\n- [ ] a\n- [ ] b\n## Phase 2\n- [x] c\n## Phase 3\n- [ ] d\n## Later\n- [ ] e',
    '1 2 4<1,2 5',
  ],
  ['ids of a tracker', '- [ ] **OPS-7**: a, after OPS-9\n- [ ] OPS-9 b', 'OPS-9 OPS-7<OPS-9'],
  ['words that look like ids', '- [ ] UTF-8 names\n- [ ] Retry after 1\n- [ ] T100 requires 2 reviewers', '1 2 3'],
  ['places as dependencies', '- [ ] a (depends on 3)\n- [ ] b, after item 1\n- [ ] c, blocked by #2', '3 1<3 2<1'],
  [
    'a range',
    '- [ ] T001 [P] a\n- [ ] T002 [P] b\n- [ ] T003 [P] c (depends on T001–T002)',
    'T001 T002 T003<T001,T002',
  ],
  ['a dependency on a later task', '- [ ] T001 a (depends on T002)\n- [ ] **T002** b', 'T002 T001<T002'],
  [
    'stories under headings',
    '# PRD\n### US-001: a\n**Acceptance Criteria:**\n- [x] one\n### US-002: b\nWhy.\n#### Acceptance criteria\n- [x] two\n- [ ] three',
    'US-002',
  ],
])('Markdown with %s', (_, markdown, expected) => {
  expect(order(read(markdown))).toBe(expected);
});

const story = (id, more) => ({ id, title: `Story ${id}`, passes: false, ...more });
const issue = (number, body, more) => ({ number, title: `Issue ${number}`, body, ...more });
const bead = (id, more) => ({ id, title: id, status: 'open', issue_type: 'task', ...more });

test.each([
  ['stories of one priority', { userStories: [story('a', { priority: 'P2' }), story('b', { priority: 2 })] }, 'a b'],
  [
    'stories that name their dependencies',
    { UserStories: [story('a', { dependsOn: 'c' }), story('b'), story('c')] },
    'c a<c b',
  ],
  ['a flag as text', { user_stories: [story('a', { passes: 'false' }), story('b', { passes: 'TRUE' })] }, 'a'],
  [
    'blockers in a sentence',
    [issue(1, '**Blocked by:** #2 (the parser), #3 and #9; see #4'), issue(2), issue(3), issue(4)],
    '2 3 1<2,3 4',
  ],
  [
    'a blocker in code or a quote',
    [issue(1, '```\nBlocked by #2\n```\n> depends on #2\n\n## Blocked by\nNone, see #2'), issue(2)],
    '1 2',
  ],
  ['linked blockers', [issue(1, '', { blockedBy: { nodes: [{ number: 2 }] } }), issue(2)], '2 1<2'],
  [
    'labels of priority',
    [issue(1, '', { labels: ['low-priority'] }), issue(2), issue(3, '', { labels: ['P0'] })],
    '3 2 1',
  ],
  ['the REST API', [issue(1, null, { state: 'open', comments: 2 }), issue(2, '', { pull_request: {} })], '1'],
  ['a body that nests without end', [issue(1, `Blocked by #2\n\n${'> - '.repeat(15_000)}`), issue(2)], '2 1<2'],
  ['no issue', [], ''],
  ['the list of bd', [bead('a', { dependencies: [{ id: 'b', dependency_type: 'blocks' }] }), bead('b')], 'b a<b'],
  ['a line that a merge left twice', [bead('a'), bead('b'), bead('a', { status: 'closed' })], 'b'],
  [
    'a task with a child',
    [bead('a'), bead('b', { dependencies: [{ depends_on_id: 'a', type: 'parent-child' }] })],
    'b a<b',
  ],
])('JSON with %s', (_, data, expected) => {
  expect(order(read(data))).toBe(expected);
});

test('an item is known again after others were added, moved or ticked', () => {
  const keyOf = (markdown, title) => read(markdown).items.find((item) => item.title === title).key;
  expect(keyOf('- [ ] a\n- [ ] b', 'b')).toBe(keyOf('- [ ] new\n- [ ] b\n  - more\n- [x] a', 'b'));
  const keys = read('## One\n- [ ] Test it\n- [ ] Test it\n## Two\n- [ ] Test it').items.map(({ key }) => key);
  expect(new Set(keys).size).toBe(3);
  const keyOfIssue = (title) => read([{ number: 1, title }]).items[0].key;
  expect(keyOfIssue('Cafe\u0301\u00a0menu')).toBe(keyOfIssue('Caf\u00e9 menu'));
});

test.each([
  ['- [ ] T001 a (depends on T002)\n- [ ] T002 b (depends on T001)', /cycle: T001 waits for T002 waits for T001/],
  [[issue(1, 'Blocked by #2'), issue(2, 'Blocked by #1')], /cycle: 1 waits for 2 waits for 1/],
  ['- [ ] T001 a\n- [ ] T001 b', /two open items with the id T001/],
  [{ userStories: [story('a', { dependsOn: ['z'] })] }, /a depends on "z", and no story has that id/],
  [{ userStories: [story('a\r\nx-key: 1')] }, /cannot be an item's id/],
  [{ userStories: [{ id: 'a' }] }, /story 1 has no "title"/],
  [[issue(1, '', { state: 'offen' })], /issue 1 is wrong: "state" must be OPEN or CLOSED/],
  [[{ title: 'a', body: 'b' }], /does not give the issues' numbers; use gh issue list --json/],
  ['{"id":"a"}\n<<<<<<< HEAD\n{"id":"b"}', /line 2, is not JSON: it holds the markers of a merge conflict/],
  ['# Fix it\n## Acceptance criteria\n- [ ] a\n- [ ] b', /only as acceptance criteria.*fak run --task/],
  ['12\tOPEN\tA title\tbug', /no format that fak knows.*gh issue list --json/],
  [{ name: 'a package' }, /no format that fak knows/],
  [' \n', /is empty/],
  ['- [ ] a\n'.repeat(2001), /2,001 open items, and a wave takes 2,000/],
])('bad backlog %# is a usage error that names the cause', (text, message) => {
  expect(() => read(text)).toThrow(expect.objectContaining({ exitCode: 2, message: expect.stringMatching(message) }));
});

test('text in an unnamed code page is refused, not guessed at', async () => {
  await expect(readSaved(Buffer.from('- [ ] Café', 'latin1'))).rejects.toThrow(/save it as UTF-8/);
});

test('a backlog that is given as one task points to wave', () => {
  const warnings = [];
  const give = (name, text = fixture(name)) => pointToWave(name, text, (warning) => warnings.push(warning));
  for (const [name] of FIXTURES.slice(1)) expect(() => give(name)).toThrow(`\`fak wave ${name}\``);
  give('task.md', '# Fix it\n## Acceptance criteria\n- [ ] a\n- [ ] b');
  give('TODO.md');
  expect(warnings).toEqual([expect.stringMatching(/3 open items, and is taken as one task. `fak wave TODO.md`/)]);
});
