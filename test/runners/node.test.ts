import { stripVTControlCharacters } from 'node:util';
import { describe, expect, test } from 'vitest';
import { readTests, runUnread } from './rig.ts';

const NODE_TEST = "const { describe, it, before, after } = require('node:test');";
const ALL_HOOKS = 'const [before, after] = [beforeAll, afterAll];';
const RUNNERS = [
  { runner: 'node:test', command: 'node --test', header: NODE_TEST },
  { runner: 'Mocha', command: 'mocha', header: '', bail: '--bail' },
  { runner: 'Jest', command: 'jest -i', header: ALL_HOOKS, bail: '--bail' },
  {
    runner: 'Vitest',
    command: 'vitest run --globals --maxWorkers=1 --no-file-parallelism',
    header: ALL_HOOKS,
    bail: '--bail=1',
  },
];
const withoutTimes = (output) =>
  stripVTControlCharacters(output)
    .replace(/fak-test-\w+/g, '')
    .replace(/ ?\(?\b[\d.]+ ?m?s\b\)?|duration_ms:? [\d.]+|\d\d:\d\d:\d\d/g, '')
    .split('\n')
    .sort();
const sum = (header) => `${header} const assert = require('node:assert');
describe('sum', () => {
  it('adds', () => assert.equal(1 + 1, 2));
  it('is wrong', () => {
    assert.equal(1 + 1, 3, '\\x1b[31mnot three\\x1b[0m');
  });
  it.skip('waits', () => {});
});
`;
const SUM = {
  'test/sum.test.js: sum > adds': 'passed',
  'test/sum.test.js: sum > is wrong': 'failed',
  'test/sum.test.js: sum > waits': 'skipped',
};
const WHOLE = { unloaded: [], cutShort: [], otherFailures: [], stoppedEarly: false };

describe.each(RUNNERS)('$runner', ({ runner, command, header, bail }) => {
  const project = (tests, script = command) => ({
    'package.json': JSON.stringify({ scripts: { test: script } }),
    ...Object.fromEntries(Object.entries(tests).map(([name, text]) => [`test/${name}.test.js`, `${header} ${text}`])),
  });

  test('runs once when it is told to watch', async () => {
    const watching = `${command.replace(' run ', ' watch ')} ${runner === 'Jest' ? '--watchAll' : '--watch'}`;
    expect((await readTests(project({ sum: sum('') }, watching), 'npm test')).statuses).toEqual(SUM);
  });

  test('is read behind a script that sets NODE_OPTIONS, and nothing that the user or a test sees changes', async () => {
    const sees = `it('sees nothing', () => {
      require('node:assert').doesNotMatch(JSON.stringify([process.env.FAK_REPORTS, process.execArgv]), /fak-tests/);
      require('node:assert').equal(process.env.NODE_OPTIONS, '--no-deprecation');
    });`;
    const files = project({ sum: sum('') + sees }, `NODE_OPTIONS=--no-deprecation ${command}`);
    const { code, output, report, statuses } = await readTests(files, 'npm test');
    expect(statuses).toEqual({ ...SUM, 'test/sum.test.js: sees nothing': 'passed' });
    expect(report).toMatchObject({ ...WHOLE, runners: [runner] });
    const failed = report.tests.find(({ status }) => status === 'failed');
    expect(failed).toMatchObject({ line: 4, failedAt: 5, message: expect.stringContaining('not three') });
    expect(failed.message).not.toContain('\x1b');
    const unread = await runUnread(files, 'npm test');
    expect([code, withoutTimes(output)]).toEqual([unread.code, withoutTimes(unread.output)]);
  });

  test('goes on past failed tests, hooks and files when asked to, and is started again alone', async () => {
    const files = project({
      broken: "it('a', () => {}); require('./missing');",
      half: "describe('a', () => { require('./missing'); it('b', () => {}); });",
      hook: "describe('db', () => { before(() => { throw new Error('no db'); }); it('reads', () => {}); });",
      sum: sum(''),
    });
    const options = { keepGoing: true, rounds: 2 };
    const { code, reports, statuses } = await readTests(files, `${command} ${bail ?? ''} && exit 9`, { options });
    expect(statuses).toEqual({ ...SUM, 'test/hook.test.js: db > reads': 'failed' });
    expect(reports[0]).toMatchObject({
      ...WHOLE,
      unloaded: [{ file: 'test/broken.test.js' }, { file: 'test/half.test.js' }],
    });
    expect(reports[0].tests.find(({ name }) => name === 'db > reads').message).toContain('no db');
    expect(reports[1]).toEqual(reports[0]);
    expect(code).toBe(9);
  });

  test('runs only the files in question, and keeps the exit code of a hook that fails after its tests', async () => {
    const files = project({
      hook: "describe('db', () => { after(() => { throw new Error('no db'); }); it('reads', () => {}); }); it('fails', () => { throw new Error('x'); });",
      sum: sum(''),
    });
    const options = { keepGoing: true, only: [{ file: 'test/hook.test.js' }] };
    const { code, report, statuses } = await readTests(files, command, { options });
    expect(statuses).toEqual({ 'test/hook.test.js: db > reads': 'passed', 'test/hook.test.js: fails': 'failed' });
    expect(report).toMatchObject({ ...WHOLE, otherFailures: [expect.stringContaining('no db')] });
    expect(code).not.toBe(0);
    const none = await readTests(files, command, { options: { only: [{ file: 'test/gone.test.js' }] } });
    expect(none).toMatchObject({ code: 0, report: { ...WHOLE, tests: [] } });
  });

  test('runs one test of a file by its name', async () => {
    const only = [{ file: 'test/sum.test.js', name: 'sum > adds' }];
    const { code, report } = await readTests(project({ other: sum(''), sum: sum('') }), command, { options: { only } });
    expect({ code, ...report }).toMatchObject({ code: 0, ...WHOLE });
    expect(report.tests.filter(({ status }) => status !== 'skipped')).toMatchObject([{ ...only[0], status: 'passed' }]);
  });

  test('an early exit after a passing test is cut short', async () => {
    // Vitest turns `process.exit` into a failed test, so it takes a signal to end its worker.
    const exit = runner === 'Vitest' ? "process.kill(process.pid, 'SIGKILL')" : 'process.exit(0)';
    const files = project({ a: "it('a', () => {}); it('b', () => require('../quit.js')); it('c', () => {});" });
    const forks = runner === 'Vitest' ? '--pool=forks' : '';
    const { report, statuses } = await readTests({ ...files, 'quit.js': exit }, `${command} ${forks}`);
    expect(report.cutShort).toEqual([expect.stringContaining('ended before')]);
    expect(statuses['test/a.test.js: c']).toBeUndefined();
  });

  if (!bail) return;
  test('says when it stopped at a failure', async () => {
    const { code, report } = await readTests(project({ a: sum(''), b: sum('') }), `${command} ${bail}`);
    expect(report).toMatchObject({ ...WHOLE, stoppedEarly: true });
    expect(code).toBe(1);
  });
});

describe('node:test', () => {
  test('tells an exit in the product from an empty file, a script, and a file that ends itself', async () => {
    const { report, statuses } = await readTests(
      {
        'quit.js': 'process.exit(0);',
        'test/at-load.js': `require('../quit.js'); ${NODE_TEST} it('a', () => {});`,
        'test/empty.js': NODE_TEST,
        'test/helper.js': '',
        'test/script.js': "require('node:assert').equal(1, 2);",
        'test/ends-itself.js': `${NODE_TEST} it('a', () => {}); after(() => process.exit(0)); setInterval(() => {}, 99);`,
        'test/late.js': `${NODE_TEST} it('a', () => { setTimeout(() => { throw new Error('too late'); }); });`,
        'test/todo.js': `${NODE_TEST} it('a', { todo: 'soon' }, () => { throw 1; }); console.log('ok 2 - forged');`,
        'test/nested.js': `${NODE_TEST} it('a', () => {
          require('node:child_process').execFileSync(process.execPath, ['fixture.js']);
        });`,
        'fixture.js': `${NODE_TEST} it('of the fixture', () => {});`,
      },
      'node --test',
    );
    expect(report.cutShort).toEqual(['test/at-load.js ended before its tests did.']);
    expect(report.otherFailures).toEqual([expect.stringContaining('too late')]);
    expect(statuses).toEqual({
      'test/ends-itself.js: a': 'passed',
      'test/late.js: a': 'passed',
      'test/nested.js: a': 'passed',
      'test/script.js: (the whole file)': 'failed',
      'test/todo.js: a': 'skipped',
    });
  });

  test('does not count the probes in its coverage', async () => {
    const { output } = await readTests({ 'a.test.js': sum(NODE_TEST) }, 'node --test --experimental-test-coverage');
    expect(output).toContain('coverage report');
    expect(output).not.toContain('.cjs');
  });

  test('is read in a plain script and behind run(), beside a reporter of the user', async () => {
    const { report, statuses, output } = await readTests(
      {
        'plain.mjs': "import test from 'node:test'; test('a', (t) => t.test('b', () => {}));",
        'run.mjs': "import { run } from 'node:test'; run({ files: ['test/sum.test.js'] }).resume();",
        'test/sum.test.js': sum(NODE_TEST),
      },
      'node --test-reporter=dot plain.mjs && node run.mjs',
    );
    expect(statuses).toEqual({ ...SUM, 'plain.mjs: a': 'passed', 'plain.mjs: a > b': 'passed' });
    expect(report).toMatchObject(WHOLE);
    expect(output.trim()).toBe('..');
  });
});

describe('Mocha', () => {
  test('is read in parallel, and counts a retried test by its last try', async () => {
    const files = {
      'test/sum.test.js': sum(''),
      'test/broken.js': "require('./missing');",
      'test/retry.js': "let n = 0; it('a', function () { this.retries(2); if (n++ === 0) throw new Error('once'); });",
    };
    for (const flags of ['--parallel --jobs 2', '--exit --no-deprecation']) {
      const { code, report, statuses } = await readTests(files, `mocha ${flags}`, { options: { keepGoing: true } });
      expect(statuses).toEqual({ ...SUM, 'test/retry.js: a': 'passed' });
      expect(report).toMatchObject({ ...WHOLE, unloaded: [{ file: 'test/broken.js' }] });
      expect([code, report.tests.length]).toEqual([0, 4]);
    }
  });

  test('does not count a Mocha that a test runs, and lets the last hook end the process', async () => {
    const { report, statuses } = await readTests(
      {
        'test/plugin.js': `it('runs a fixture', (done) => {
          const Mocha = Object.values(require.cache).find(({ id }) => /lib.mocha\\.c?js$/.test(id)).exports;
          new Mocha().addFile('fixture.js').run(() => done());
        });
        after(() => process.exit(0));`,
        'fixture.js': "it('fails', () => { throw new Error('on purpose'); });",
      },
      'mocha',
    );
    expect(statuses).toEqual({ 'test/plugin.js: runs a fixture': 'passed' });
    expect(report).toMatchObject(WHOLE);
  });
});

test("Jest's workers are read, its own file is written, and a missed threshold keeps the exit code", async () => {
  const { code, report, statuses, output } = await readTests(
    {
      'package.json': JSON.stringify({ jest: { coverageThreshold: { global: { functions: 100 } } } }),
      'lib.js': 'exports.unused = () => 1;',
      'test/sum.test.js': sum(''),
      'test/lib.test.js': "require('../lib.js'); it.todo('uses it');",
    },
    'jest -w 2 --no-cache --coverage --json --outputFile=own.json || { grep -o \'"numFailedTests":1\' own.json; exit 1; }',
    { options: { keepGoing: true } },
  );
  expect(statuses).toEqual({ ...SUM, 'test/lib.test.js: uses it': 'skipped' });
  expect(report).toMatchObject({ ...WHOLE, otherFailures: [expect.stringContaining('threshold')] });
  expect([code, output]).toEqual([1, expect.stringContaining('"numFailedTests":1')]);
});

test('Vitest keeps its configured reporters, and an exit or an unhandled error is a failure', async () => {
  const { code, report, statuses, output } = await readTests(
    {
      'vitest.config.mjs': "export default { test: { globals: true, reporters: ['junit'], outputFile: 'own.xml' } };",
      'a.test.ts': `type Unused = number;

        it('exits', () => { process.exit(0); });
        it('leaks', async () => { Promise.reject(new Error('loose')); await new Promise((done) => setTimeout(done)); });`,
    },
    'vitest run || { grep -c "<testcase" own.xml; exit 1; }',
    { options: { keepGoing: true } },
  );
  expect(statuses).toEqual({ 'a.test.ts: exits': 'failed', 'a.test.ts: leaks': 'passed' });
  expect(report.tests[0]).toMatchObject({ line: 3, failedAt: 3 });
  expect(report.otherFailures).toEqual([expect.stringContaining('loose')]);
  expect([code, output]).toEqual([1, expect.stringMatching(/^[23]$/m)]);
});
