import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { UntrustedDirectory } from '../../src/runners/untrusted-directory.ts';
import { KEY } from '../support/confined.ts';
import { readTests } from './rig.ts';

const events = (...lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');
const STARTED = { event: 'started', runner: 'made up' };
const ENDED = { event: 'ended' };
const PASSED = { event: 'test', file: 'a', name: 'a', status: 'passed' };

function scratch(prefix) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), prefix)));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return directory;
}

test('a check that starts no runner has no report, and cannot change the probes', async () => {
  const { code, reports } = await readTests({}, '! touch "$FAK_PROBES/x" && node -e "" && echo ok 1', {
    options: { rounds: 3 },
  });
  expect([code, reports]).toEqual([0, []]);
});

test.each([
  ['a link', 'ln -s "$PWD/whole" $report', 'through a link'],
  ['a pipe', 'mkfifo $report', 'not a regular file'],
  ['huge', 'truncate -s 10G $report', 'larger than 64 MB'],
  ['damaged', 'sed "2s/passed/fine/" whole > $report', 'damaged'],
  ['without its end', 'head -n 2 whole > $report', 'ended before'],
])('a report that is %s is cut short', async (_, command, reason) => {
  const { report } = await readTests(
    { whole: events(STARTED, PASSED, ENDED) },
    `report=$FAK_REPORTS/x.events; ${command}`,
  );
  expect(report.cutShort).toEqual([expect.stringContaining(reason)]);
});

test('a file in the tree is not read through a linked directory, or from outside', () => {
  const directory = scratch('fak-');
  mkdirSync(join(directory, 'tree'));
  writeFileSync(join(directory, 'private.xml'), 'private');
  symlinkSync(directory, join(directory, 'tree/build'));
  const tree = new UntrustedDirectory(join(directory, 'tree'));
  expect(() => tree.read('build/private.xml')).toThrow('through a link');
  expect(() => tree.read('../private.xml')).toThrow('outside the tree');
});

test('100,000 tests are read, and messages are short and hold no secret', async () => {
  const failed = { ...PASSED, status: 'failed', message: `\x1b[31m${KEY}\x1b[0m ${'x'.repeat(50_000)}` };
  const many = events(STARTED, failed) + events(PASSED).repeat(99_999) + events(ENDED);
  const { report } = await readTests({ many }, 'cp many $FAK_REPORTS/x.events', { options: { rounds: 2 } });
  expect([report.tests.length, report.cutShort]).toEqual([100_000, []]);
  expect(report.tests[0].message).toMatch(/^\[redacted\] x{900,1000}$/);
});

test.each([true, false])(
  'each round starts the runners alone, in the same tree, while a test fails (sandbox: %s)',
  async (enabled) => {
    const { reports, output } = await readTests(
      {
        'packages/a b/count.js': `const fs = require('node:fs');
        require('node:test')('is the third', () => {
          fs.appendFileSync('count', 'x');
          require('node:assert').deepEqual([fs.statSync('count').size, process.env.MODE, process.argv[2]], [3, 'a\\nb', '']);
        });`,
      },
      "cd 'packages/a b' && rm -f count && MODE=$'a\\nb' node count.js '' x",
      { options: { rounds: 5 }, sandbox: { enabled }, under: enabled ? undefined : scratch('fak with spaces ') },
    );
    expect(
      reports.map(({ tests }) => tests.map(({ file, status }) => `${file} ${status}`)),
      output,
    ).toEqual(['failed', 'failed', 'passed'].map((status) => [`packages/a b/count.js ${status}`]));
  },
);

test('TAP is read from the output only when no known runner started', async () => {
  const tap = "printf '1..1\\nok 1 from TAP\\n'";
  expect((await readTests({}, tap)).statuses).toEqual({ ': from TAP': 'passed' });
  const files = { 'a.test.js': "require('node:test')('a', () => {});" };
  expect((await readTests(files, `${tap}; node --test`)).statuses).toEqual({ 'a.test.js: a': 'passed' });
});
