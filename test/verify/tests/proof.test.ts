import { describe, expect } from 'vitest';
import { works } from '../../runners/unread.ts';
import { test } from '../../support/world.ts';
import {
  ADD_HALF,
  ADDS,
  CALC,
  COMMENT,
  change,
  DOUBLES,
  expectVerdict,
  FIX,
  GREEN_CALC,
  HALVES,
  listsOf,
  NODE_TEST,
  suite,
  verify,
  writes,
} from './calc.ts';

describe.concurrent('tests as proof', () => {
  test("a fixed test is `tests` proof under the project's check, which may be too weak, and `check` proof under the user's", async ({
    world,
  }) => {
    change(world.init(CALC), FIX);
    const weak = expectVerdict(await verify(world, '--require-proof', 'check'), 'unverified');
    expect(weak.outcome).toMatchObject({ unproved: false, reason: expect.stringContaining('`tests` proof') });
    const strong = expectVerdict(await verify(world, NODE_TEST, '--require-proof', 'check'), 'verified', 'check');
    expect(strong.checks).toMatchObject([
      {
        base: 'failed',
        result: 'passed',
        tests: { runner: 'node:test', passed: 2, fixed: ['test/calc.test.js: adds'] },
      },
    ]);
    expect(strong.outcome.reason).toContain('(1 test fixed, 2 passed, 0 skipped)');
  });

  test('a new test proves the work if it fails or cannot load on the base, in a new file or an old one', async ({
    world,
  }) => {
    const triples = { triples: 'assert.equal(triple(2), 6);' };
    change(
      world.init(GREEN_CALC),
      ADD_HALF,
      writes('src/triple.js', 'module.exports = (a) => a * 3;'),
      writes('test/calc.test.js', suite({ ...ADDS, ...HALVES, idle: 'assert.ok(calc);', ...DOUBLES })),
      writes('test/triple.test.js', suite(triples, "const triple = require('../src/triple.js');")),
    );
    expect(listsOf(expectVerdict(await verify(world), 'verified', 'tests'))).toEqual({
      added: ['halves', 'idle', 'triples'],
      proving: ['halves', 'triples'],
      did_not_load: ['triples'],
    });
  });

  test('a stricter assertion proves the work, and the untouched tests of a file that cannot load do not', async ({
    world,
  }) => {
    const stricter = { adds: `${ADDS.adds}\n  assert.equal(calc.add(1, 1, 1), 3);` };
    const alsoTriples = { doubles: `${DOUBLES.doubles}\n  assert.equal(triple(2), 6);`, untouched: '' };
    world.init({
      ...GREEN_CALC,
      'test/calc.test.js': suite(ADDS),
      'test/more.test.js': suite({ ...DOUBLES, untouched: '' }),
    });
    change(
      world,
      "sed -i 's/(a, b) => a + b/(a, b, c = 0) => a + b + c/' src/calc.js",
      writes('src/triple.js', 'module.exports = (a) => a * 3;'),
    );
    world.write({
      'test/calc.test.js': suite(stricter),
      'test/more.test.js': suite(alsoTriples, "const triple = require('../src/triple.js');"),
    });
    expect(listsOf(expectVerdict(await verify(world), 'verified', 'tests'))).toEqual({
      proving: ['adds', 'doubles'],
      did_not_load: ['doubles'],
    });
  });

  test('code that is added after an old test does not make that test proof', async ({ world }) => {
    world.init({ ...GREEN_CALC, 'test/calc.test.js': suite(ADDS) }).write({
      'src/triple.js': 'module.exports = (a) => a * 3;',
      'test/calc.test.js': `${suite(ADDS, "const triple = require('../src/triple.js');")}\nconst six = triple(2);\n`,
    });
    expectVerdict(await verify(world), 'unverified');
  });

  test('a new step before the runner does not make an idle test proof', async ({ world }) => {
    world.init({ ...GREEN_CALC, 'fak.yaml': 'checks: [sh test.sh]\n', 'test.sh': 'node --test\n' });
    world.write({
      'src/generate.js': '',
      'test.sh': 'node src/generate.js && node --test\n',
      'test/idle.test.js': suite({ idle: 'assert.ok(calc);' }),
    });
    const found = expectVerdict(await verify(world), 'unverified');
    expect(listsOf(found)).toEqual({ added: ['idle'] });
    expect(found.notices.join('\n')).toContain('no new test fails without the change');
  });

  test("tests that only the base's linter refuses are no proof of a change of style", async ({ world }) => {
    const lint = (refused) => `! grep -r -q ${refused} src test && node --test\n`;
    const inStyle = (word) => ({
      'src/calc.js': `${GREEN_CALC['src/calc.js']}// ${word}\n`,
      'test/calc.test.js': suite({ adds: `${ADDS.adds} // ${word}` }),
    });
    world.init({ ...inStyle('colour'), 'fak.yaml': 'checks: [sh test.sh]\n', 'test.sh': lint('color') });
    world.write({ ...inStyle('color'), 'test.sh': lint('colour') });
    expect(listsOf(expectVerdict(await verify(world, '--edits-checks'), 'unverified')).proving).toBeUndefined();
  });

  test('a proving test that cannot fail is named, and is no proof', async ({ world }) => {
    change(
      world.init(GREEN_CALC),
      `echo "exports.half = () => require('node:assert').equal = () => {};" >> src/calc.js`,
      writes('test/half.test.js', suite({ halves: 'const half = calc.half(4);\n  assert.equal(half, 2);' })),
    );
    const found = expectVerdict(await verify(world, '--allow-unproved'), 'unverified');
    expect(listsOf(found)).toEqual({ added: ['halves'], disarmed: ['halves'] });
    expect(found.outcome.reason).toContain('test/half.test.js: halves');
  });

  test('a check that finds no test on either tree passes, and proves nothing', async ({ world }) => {
    change(world.init({ 'src/calc.js': '' }), COMMENT);
    const found = expectVerdict(await verify(world, NODE_TEST), 'unverified');
    expect(found).toMatchObject({ outcome: { unproved: true }, checks: [{ base: 'passed', result: 'passed' }] });
  });

  test.skipIf(!works('python3 -V'))(
    'in one process, a new test that only misses its neighbours on the base is no proof',
    async ({ world }) => {
      const testOf = (line) =>
        `import unittest, calc\nclass Calc(unittest.TestCase):\n    def test_it(self):\n        ${line}\n`;
      world.init({ 'calc.py': 'seen = []\n', 'test_a.py': testOf('calc.seen.append(1)') });
      world.write({ 'calc.py': 'seen = []  # In order.\n', 'test_b.py': testOf('self.assertEqual(calc.seen, [1])') });
      const found = expectVerdict(await verify(world, '--check', 'python3 -m unittest'), 'unverified');
      expect(listsOf(found)).toEqual({ added: ['Calc.test_it'] });
    },
  );

  test.skipIf(!works('python3 -V'))(
    'a new test that needs its neighbours still proves a real change',
    async ({ world }) => {
      const testOf = (line) =>
        `import unittest, calc\nclass Calc(unittest.TestCase):\n    def test_it(self):\n        ${line}\n`;
      world.init({ 'calc.py': 'seen = []\n', 'test_a.py': testOf('calc.seen.append(1)') });
      world.write({ 'calc.py': 'seen = [0]\n', 'test_b.py': testOf('self.assertEqual(calc.seen, [0, 1])') });
      expectVerdict(await verify(world, '--check', 'python3 -m unittest'), 'verified', 'tests');
    },
  );

  test('a new test that only misses the file which another test file writes is no proof', async ({ world }) => {
    const writer = suite({ writes: "require('node:fs').writeFileSync('made', 'yes');" });
    const reader = suite({ reads: "assert.equal(require('node:fs').readFileSync('made', 'utf8'), 'yes');" });
    change(world.init({ ...GREEN_CALC, 'test/a.test.js': writer }), COMMENT, writes('test/b.test.js', reader));
    const found = expectVerdict(await verify(world, '--check', 'node --test --test-concurrency=1'), 'unverified');
    expect(listsOf(found)).toEqual({ added: ['reads'] });
  });
});
