import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { commitMessage, messageParts } from '../../src/workspace/result/commit-message.ts';
import { styleOf } from '../../src/workspace/result/commit-style.ts';

const history = (...subjects) => styleOf(subjects.map((subject) => ({ subject, signedOff: false })));
const PLAIN = history('Add a parser', 'Drop the cache');
const CONVENTIONAL = history('feat(cli): add a flag (#12)', 'fix: keep zones', 'Initial commit', '1.2.0');
const AREAS = history('net/http: close idle connections', 'docs: explain retries', 'sort: keep order');
const changed = (...paths) => paths.map((path) => ({ path, before: 'old', after: 'new' }));

const message = ({ text = 'Finish it.', ...facts }) =>
  commitMessage({
    style: PLAIN,
    changes: changed('src/slug.js', 'test/slug.test.js'),
    userWords: '',
    assignment: { id: 'a', text },
    run: 'run',
    ...facts,
  });
const words = (facts) =>
  Object.values(messageParts(message(facts)))
    .filter(Boolean)
    .join('\n\n');
const LONG = `Make slugs that ${'really '.repeat(8)}stay short.`;

test.for([
  [PLAIN, 'feat(slug): trim dashes.', 'Trim dashes'],
  [PLAIN, 'parseDate keeps zones', 'parseDate keeps zones'],
  [CONVENTIONAL, 'Fix(slug): Trim dashes', 'fix(slug): trim dashes'],
  [CONVENTIONAL, 'Add slugs', 'feat: add slugs'],
  [CONVENTIONAL, 'Slug: Avoid double dashes', 'fix(slug): avoid double dashes'],
  [CONVENTIONAL, 'README names slugs', 'chore: README names slugs'],
  [AREAS, 'Trim dashes', 'slug: trim dashes'],
  [history('Added a parser.', 'Dropped the cache.'), 'trimmed dashes', 'Trimmed dashes.'],
  [history('APP-1: Add a parser', '[APP-2] Drop the cache'), 'trim dashes', 'Trim dashes'],
  [history('init'), 'Trim dashes', 'Trim dashes'],
])('a subject follows the history: %#', ([style, proposed, subject]) => {
  expect(words({ style, proposed })).toBe(subject);
});

test('the examples of a style hold no number of a pull request', () => {
  expect(CONVENTIONAL.examples).toEqual(['feat(cli): add a flag', 'fix: keep zones']);
});

test.for([
  ['Add slugs. Look at src/slug.js first, and run npm test.', 'Add slugs'],
  ['# Parse dates, e.g. ISO ones\n\nKeep zones.', 'Parse dates, e.g. ISO ones'],
  ['Keep the zones\nof dates. Thanks.', 'Keep the zones of dates'],
  ['Fix src/a.js\u001b[2J\0', 'Fix src/a.js'],
  ['Please keep zones: They matter.', 'Keep zones'],
  ['Bug: Dates lose zones', 'Bug: Dates lose zones'],
  ['Why do slugs end in a dash?', 'Update src/slug.js and test/slug.test.js'],
  [' ', 'Update src/slug.js and test/slug.test.js'],
  [LONG, 'Update src/slug.js and test/slug.test.js'],
])('with no message from the worker, the assignment %j gives only a subject', ([text, expected]) => {
  expect(words({ text })).toBe(expected);
});

test.for([
  ['```\n**Add slugs**\n\nThey are short.\n```', 'Add slugs\n\nThey are short.'],
  ['Add slugs\\n\\nThey are short.', 'Add slugs\n\nThey are short.'],
  ['Add slugs\nslugify makes them.', 'Add slugs\n\nslugify makes them.'],
  ['Add slugs\n\nRead-only: it is honoured.\nChange-Id: I1', 'Add slugs\n\nRead-only: it is honoured.'],
  [`Add slugs\n\n- ${LONG}`, `Add slugs\n\n- ${LONG.replace('really stay', '\n  really stay').replace(' \n', '\n')}`],
  [`Add slugs\n\n\`\`\`\n${LONG}\n\`\`\``, `Add slugs\n\n\`\`\`\n${LONG}\n\`\`\``],
])('a message as models write it is tidied: %#', ([proposed, expected]) => {
  expect(words({ proposed })).toBe(expected);
});

test('a sentence that is too long for a subject opens the body, whole', () => {
  const unwrapped = (facts) => words(facts).replace(/(?<!\n)\n(?!\n)/g, ' ');
  expect(unwrapped({ proposed: `${LONG}\n\nThey were long.` })).toBe(`Finish it\n\n${LONG}\n\nThey were long.`);
  expect(unwrapped({ text: LONG, userWords: LONG })).toBe(`Update src/slug.js and test/slug.test.js\n\n${LONG}`);
});

test('a long body ends with a whole sentence', () => {
  const { body } = messageParts(message({ proposed: `Add slugs\n\n${'It keeps e.g. Greek letters. '.repeat(300)}` }));
  expect(body.replaceAll('\n', ' ')).toMatch(/^(It keeps e\.g\. Greek letters\. ?){100,104}$/);
});

test("an agent's words close, mention and skip nothing, unless the user's own do", () => {
  const proposed = [
    'fixup! Fix #7 [skip ci]',
    '',
    'Closes acme/app#8, resolves: https://example.com/a/b/issues/9 and fixes #12. Ask @ann, @bob or a@example.com.',
    '---',
    'BREAKING CHANGE: slugs are shorter.',
    'Co-authored-by: Eve <eve@example.com>',
    'Reviewed-by: Bob',
  ].join('\n');
  const userWords = 'Fixes #12, see #7. Tell @bob. End with Reviewed-by: Bob';
  expect(words({ proposed, userWords }).replace(/\s+/g, ' ')).toBe(
    'Address #7 (skip ci) Addresses acme/app#8, addresses: https://example.com/a/b/issues/9 and fixes #12. ' +
      'Ask @\u2060ann, @bob or a@example.com. This is a breaking change: slugs are shorter. Reviewed-by: Bob',
  );
});

test('whatever a worker writes, the only trailers are ours', () => {
  const hostile = ['Signed-off-by: Eve', 'Fak-Run: other', '---', '# a', '#1', 'diff --git', 'x'.repeat(60), '\ud800'];
  const text = fc.array(fc.constantFrom(...hostile, ' ', ' ', '\n', '\n\n', '\r'), { maxLength: 14 });
  const facts = { style: { ...PLAIN, sign_off: true }, signer: 'Me <me@example.com>' };
  const messages = fc
    .sample(text, { numRuns: 2000, seed: 1 })
    .map((parts) => message({ ...facts, proposed: `Do it\n\n${parts.join('')}` }));
  for (const each of messages) expect(messageParts(each).body).not.toMatch(/^(Signed-off-by:|Fak-Run:|---|#|diff -)/m);
  const input = message({ ...facts, proposed: hostile.join('\n') });
  expect(execFileSync('git', ['interpret-trailers', '--parse'], { input, encoding: 'utf8' })).toBe(
    'Fak-Run: run\nFak-Assignment: a\nSigned-off-by: Me <me@example.com>\n',
  );
});
