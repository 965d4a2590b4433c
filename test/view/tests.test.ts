import { marked } from 'marked';
import { expect, test } from 'vitest';
import { explainFailures } from '../../src/verify/tests/failure-text.ts';
import { openEventLines } from '../../src/view/event-lines.ts';
import { noteLines } from '../../src/view/live/notes.ts';
import { paintFor } from '../../src/view/paint.ts';
import { htmlReport } from '../../src/view/report/html.ts';
import { markdownReport } from '../../src/view/report/markdown.ts';
import { statusText } from '../../src/view/status-text.ts';
import { verificationMarkdown } from '../../src/view/verification-markdown.ts';
import { verificationText } from '../../src/view/verification-text.ts';
import { test as testInWorld } from '../support/world.ts';
import { assignment, check, HOSTILE, PIPE, status, tests } from './statuses.ts';

const EXCUSED = check({
  source: 'project',
  result: 'failed',
  excused: true,
  tail: 'a.js: old failed\n  OLD MESSAGE',
  tests: tests({
    failed: 1,
    proving: ['a.js: new', 'a.js: changed'],
    did_not_load: ['a.js: new'],
    rewritten: ['a.js: changed'],
    still_failing: ['a.js: old'],
    omitted: { proving: 60 },
  }),
});

const RUN = status({
  checks: [
    EXCUSED,
    check({ command: 'make lint', base: 'passed' }),
    check({ command: 'node a.js', assignment: 'a', source: 'lead', tests: tests({ proving: ['a.js: new'] }) }),
    check({ base: null, held_out: true }),
    check({
      command: 'make db',
      result: 'error',
      withheld: [{ kind: 'variable', name: 'DB_URL' }],
      tail: 'Tests skip for want of DB_URL.',
    }),
  ],
  notices: ['src/a.js:3: exits', 'src/a.js:3: exits'],
});

function verification(checks, more) {
  return {
    outcome: { verdict: 'refuted', reason: 'The change breaks 1 test.', next: null },
    base: { name: 'main', commit: 'b'.repeat(40) },
    change: { ref: null, files: ['a.js'] },
    checks,
    notices: [],
    review: null,
    warnings: [],
    sandbox: true,
    elapsed_ms: 2000,
    ...more,
  };
}

/** A check that breaks one test beside an old failure. */
function breaking(name, message, rest = '') {
  const failed = [
    { file: 'a.js', name: 'old', message: 'OLD MESSAGE' },
    { file: 'a.js', name, message },
  ];
  const lists = { failed: 2, broken: [`a.js: ${name}`], still_failing: ['a.js: old'] };
  return check({
    result: 'failed',
    log_path: '/logs/1.log',
    ...explainFailures({ tests: failed, unloaded: [] }, rest),
    tests: tests(lists),
  });
}

function progressOf(...entries) {
  let printed = '';
  const progress = openEventLines({ write: (text) => (printed += text) });
  for (const entry of entries) progress.event({ at: 0, ...entry });
  return printed;
}

test('the status has the tests of each check, and each notice once', () => {
  expect(/^Checks.*^Proof.*?$/ms.exec(statusText(RUN, PIPE))[0]).toMatchInlineSnapshot(`
    "Checks  before → after
      ✓ failed → excused  npm test
          project check · 3 passed, 1 failed; nothing is newly broken
          rewritten      a.js: changed (and now proves it)
          proves it      a.js: new (does not load on the base)
                         and 60 more
          failed before  a.js: old
      ✓ passed → passed   make lint
          task check · no tests read: only its exit code counts
      ✓ failed → passed   node a.js
          the lead's check of a · 3 passed
      ✓ not run → passed  npm test
          task check · with the held-out files
      ! failed → error    make db
          task check · needs the variable DB_URL

    Noticed
      • src/a.js:3: exits

    Proof    check: your own check went from red to green"
  `);
});

test('both reports have the same', () => {
  for (const report of [htmlReport(RUN, new Map()), markdownReport(RUN, new Map())]) {
    for (const said of [
      'excused',
      'a.js: new',
      'and 60 more',
      'only its exit code',
      'held-out',
      'DB_URL',
      'red to green',
    ])
      expect(report.replaceAll('\\', '')).toContain(said);
    expect(report.split('exits')).toHaveLength(2);
    expect(report).not.toContain('OLD MESSAGE');
  }
});

test('the live view and the progress lines name tests as soon as they are judged', () => {
  expect(noteLines(status({ checks: [EXCUSED] }), 80, paintFor(PIPE)).join('\n')).toMatchInlineSnapshot(`
    "  ✗ already failed on the base: npm test
      ! rewritten: a.js: changed (and now proves it)
      ✓ proves it (61 tests): a.js: new (does not load on the base)
      · failed before: a.js: old"
  `);
  const judged = { type: 'judged', checks: RUN.checks };
  const found = (commands) => ({ type: 'checks_found', commands });
  expect(progressOf(found(['npm test']), found([]), judged, judged)).toMatchInlineSnapshot(`
    "[0:00] no check was given, so the project's tests are used: npm test
    [0:00] tests of npm test: 3 passed, 1 failed; nothing is newly broken; rewritten: a.js: changed (and now proves it); proves it: a.js: new (does not load on the base) and 60 more; failed before: a.js: old
    [0:00] tests of node a.js: 3 passed; proves it: a.js: new
    [0:00] check passed with the held-out files: npm test
    "
  `);
});

test.each(['proving', 'lost'])('the %s tests of 100 assignments take a few lines', (list) => {
  const assignments = Array.from({ length: 100 }, (_, index) => assignment(`p${index}`));
  const checks = assignments.map(({ id }) =>
    check({ command: `test ${id}`, assignment: id, tests: tests({ [list]: [`${id}: one`, `${id}: two`] }) }),
  );
  const lines = statusText(status({ assignments, checks, notices: assignments.map(({ id }) => `odd ${id}`) }), PIPE);
  expect(lines.match(/: (one|two)$/gm)).toHaveLength(5);
  expect(lines).toMatch(/and 195 more.*and 92 more/s);
  expect(progressOf({ type: 'judged', checks }).split('\n').length).toBeLessThan(12);
});

test('verify puts the message under the test that broke, and leaves out those of old failures', () => {
  const broken = verification([breaking('adds', 'expected 5\ngot 4', 'lint: 2 problems')]);
  expect(verificationText(broken, PIPE)).toMatchInlineSnapshot(`
    "refuted  1 file in the working tree, against main (bbbbbbb) · 2.0s
    The change breaks 1 test.

    ✗ npm test  3 passed, 2 failed
        broken         a.js: adds
                       │ expected 5
                       │ got 4
        failed before  a.js: old
        │ lint: 2 problems
        log  /logs/1.log
    "
  `);
  expect(verificationMarkdown(broken)).toMatchInlineSnapshot(`
    "### ✗ Refuted

    The change breaks 1 test.

    ✗ \`npm test\` 3 passed, 2 failed

    - **broken** \`a.js: adds\`
      \`\`\`text
      expected 5
      got 4
      \`\`\`
    - **failed before** \`a.js: old\`

    \`\`\`text
    lint: 2 problems
    \`\`\`

    <sub><code>fak verify</code>: 1 file in the working tree, against main (bbbbbbb).</sub>
    "
  `);
});

test("in verify's output, a test's name and message stay text", () => {
  const saying = (text) => verification([breaking(text.replaceAll('\n', ' '), text)], { notices: [text] });
  const text = verificationText(saying(HOSTILE.replace('\r', '')), PIPE);
  expect(text).not.toMatch(/[^\P{Cc}\n]|\u202e|##\[|^\s*FORGED/mu);
  const tags = (said) => marked.parse(verificationMarkdown(saying(said))).match(/<(?!\/?code>)[^>]*>/g);
  expect(tags(HOSTILE.replace('\r', ''))).toEqual(tags('x'));
});

testInWorld('a rewritten test and a lost one are each named once', async ({ world }) => {
  const suite = (value, more) => `const { test } = require('node:test');
test('answer', () => require('node:assert').equal(require('./a.js'), ${value}));
${more}`;
  world.init({ 'a.js': 'module.exports = 1;', 'a.test.js': suite(1, "test('dropped', () => {});") });
  world.write({ 'a.js': 'module.exports = 2;', 'a.test.js': suite(2, '') });
  const { stdout } = await world.ultracode('verify', '--check', 'node --test', '--edits-checks');
  expect(stdout.match(/^.*a\.test\.js: (answer|dropped).*$/gm)).toEqual([
    '    rewritten  a.test.js: answer (and now proves it)',
    '    lost       a.test.js: dropped',
  ]);
});
