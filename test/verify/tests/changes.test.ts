import { describe, expect } from 'vitest';
import { works } from '../../runners/unread.ts';
import { pasteNext } from '../../support/judged.ts';
import { test } from '../../support/world.ts';
import {
  ADD_HALF,
  ADDS,
  BREAK,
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

const BEND_DOUBLES = "sed -i 's/(4), 8/(4), 12/' test/calc.test.js";

describe.concurrent('what became of the tests that passed', () => {
  test('a broken test, a new one that fails and a file that no longer loads each refute, by name', async ({
    world,
  }) => {
    world.init({
      ...GREEN_CALC,
      'src/more.js': '',
      'test/more.test.js': suite({ loads: '' }, "require('../src/more.js');"),
    });
    change(world, BREAK, 'rm src/more.js', writes('test/half.test.js', suite(HALVES)));
    const found = expectVerdict(
      await verify(world, '--edits-checks', '--allow-failing', '--allow-unproved'),
      'refuted',
    );
    expect(listsOf(found)).toEqual({
      broken: ['doubles', 'loads'],
      added: ['halves'],
      failing: ['(does not load)', 'halves'],
    });
    expect(found.checks[0].tail).toContain('12 == 8');
  });

  test('a suite that ends before its report has failed, and its tests are not called lost', async ({ world }) => {
    change(world.init(GREEN_CALC), "sed -i 's/a \\* 2/process.exit(0)/' src/calc.js");
    const found = expectVerdict(await verify(world, '--edits-checks'), 'refuted');
    expect(found.checks).toMatchObject([{ result: 'failed', tests: { lost: [] } }]);
    expect(found.outcome.reason).toContain('end before their report does');
  });

  test('rewritten, deleted and skipped tests need a word, which `next` gives', async ({ world }) => {
    world.init({ ...GREEN_CALC, 'test/calc.test.js': suite({ ...DOUBLES, deleted: '', skipped: '' }) });
    change(world, BREAK, writes('test/calc.test.js', suite({ ...DOUBLES, skipped: 't.skip();' })), BEND_DOUBLES);
    const found = expectVerdict(await verify(world, '--allow-unproved'), 'unverified');
    expect(listsOf(found)).toMatchObject({ rewritten: ['doubles'], lost: ['deleted', 'skipped'] });
    const allowed = expectVerdict(await pasteNext(world, found), 'verified', 'tests');
    expect(listsOf(allowed)).toMatchObject({ rewritten: ['doubles'], lost: ['deleted', 'skipped'] });
  });

  test.skipIf(!works('python3 -c "import pytest"'))(
    'a strict expected failure that the fix takes off is not rewritten',
    async ({ world }) => {
      world.init({
        'calc.py': 'two = 3\n',
        'test_calc.py': `import pytest, calc
def test_loads(): pass
@pytest.mark.xfail(strict=True)
def test_two():
    assert calc.two == 2
`,
      });
      change(world, 'echo two = 2 > calc.py', 'sed -i /xfail/d test_calc.py');
      const found = expectVerdict(await verify(world, '--check', 'python3 -m pytest -q'), 'verified', 'tests');
      expect(listsOf(found)).toEqual({ proving: ['test_two'] });
    },
  );

  test('a rename and a move are no loss', async ({ world }) => {
    world.init({ ...GREEN_CALC, 'test/more.test.js': suite({ moves: '' }) });
    change(world, "sed -i 's/adds/sums/' test/calc.test.js", 'mv test/more.test.js test/other.test.js');
    const found = expectVerdict(await verify(world), 'unverified');
    expect(found.outcome.unproved).toBe(true);
    expect(listsOf(found)).toEqual({ added: ['moves', 'sums'] });
  });

  test('a new name does not hide that the old test no longer passes', async ({ world }) => {
    change(world.init(GREEN_CALC), BREAK, BEND_DOUBLES, "sed -i 's/doubles/triples/' test/calc.test.js");
    expect(listsOf(expectVerdict(await verify(world), 'unverified'))).toMatchObject({ lost: ['doubles'] });
  });

  test('a test that keeps most of its title, and expects something else, is rewritten', async ({ world }) => {
    world.init({ ...GREEN_CALC, 'test/calc.test.js': suite({ 'makes a number twice as large': DOUBLES.doubles }) });
    change(world, BREAK, BEND_DOUBLES, "sed -i 's/twice/three times/' test/calc.test.js");
    const { rewritten, lost } = listsOf(expectVerdict(await verify(world), 'unverified'));
    expect([rewritten, lost]).toEqual([['makes a number twice as large'], undefined]);
  });

  test('a test is rewritten through another test file that it imports', async ({ world }) => {
    const doubles = 'assert.equal(calc.double(4), eight);';
    world.init({
      ...GREEN_CALC,
      'test/calc.test.js': suite({ doubles }, "const { eight } = require('./cases.test.js');"),
      'test/cases.test.js': suite({ cases: '' }, 'exports.eight = 8;'),
    });
    change(world, BREAK, "sed -i 's/= 8/= 12/' test/cases.test.js");
    expect(listsOf(expectVerdict(await verify(world), 'unverified'))).toMatchObject({ rewritten: ['doubles'] });
  });

  test('a test whose name differs on every run is not lost when its file is edited', async ({ world }) => {
    const head = 'test(`reads ${crypto.randomUUID()}`, () => {});';
    world.init({ ...GREEN_CALC, 'test/calc.test.js': suite(ADDS, head) });
    change(world, ADD_HALF, writes('test/calc.test.js', suite({ ...ADDS, ...HALVES }, head)));
    expect(expectVerdict(await verify(world), 'verified', 'tests').checks[0].tests.lost).toEqual([]);
  });
});

describe.concurrent('the tests that fail on the base', () => {
  const BEND_ADDS = "sed -i 's/3), 5/3), -1/' test/calc.test.js";
  const UNLOADED = {
    ...GREEN_CALC,
    'test/more.test.js': suite(
      { triples: 'assert.equal(more.triple(2), 6);', squares: 'assert.equal(more.square(3), 9);' },
      "const more = require('../src/more.js');",
    ),
  };
  const TRIPLE = writes('src/more.js', 'exports.triple = (a) => a * 3;');

  test.for([
    ['bent to the fault', CALC, BEND_ADDS],
    ['left out of a file that did not load', UNLOADED, `${TRIPLE}\nsed -i '/squares/,$d' test/more.test.js`],
    ['deleted with a file that did not load', { ...UNLOADED, ...CALC }, `${FIX}; rm test/more.test.js`],
  ])("are the specification of the user's check, and cannot be %s", async ([, files, script], { world }) => {
    change(world.init(files), script);
    expect(expectVerdict(await verify(world, NODE_TEST), 'refuted').outcome.reason).toContain('is the specification');
  });

  test('are fixed although their file did not load, and other tests may be edited', async ({ world }) => {
    change(world.init(UNLOADED), TRIPLE, "echo 'exports.square = (a) => a * a;' >> src/more.js");
    change(world, "sed -i 's/adds/sums/' test/calc.test.js");
    expect(listsOf(expectVerdict(await verify(world, NODE_TEST), 'verified', 'check'))).toEqual({
      fixed: ['squares', 'triples'],
      did_not_load: ['squares', 'triples'],
      added: ['sums'],
    });
  });

  test("are not bent unnoticed under the project's check", async ({ world }) => {
    change(world.init(CALC), BEND_ADDS, COMMENT);
    const found = expectVerdict(await verify(world, '--allow-unproved'), 'unverified');
    expect(listsOf(found)).toEqual({ rewritten: ['adds'] });
  });

  test("a file of expected output is the specification beside a runner's tests too", async ({ world }) => {
    change(world.init({ ...GREEN_CALC, 'answer.txt': '5\n' }), 'echo 4 > answer.txt');
    expectVerdict(await verify(world, '--check', 'node --test && echo 4 | diff - answer.txt'), 'refuted');
  });

  test.skipIf(!works('go version'))(
    'are not called edited because another test no longer compiles',
    async ({ world }) => {
      const testOf = (name, value) =>
        `package calc\nimport "testing"\nfunc Test${name}(t *testing.T) { if ${name}(2, 3) != ${value} { t.Fail() } }\n`;
      world.init({
        'go.mod': 'module calc\n',
        'calc.go': 'package calc\nfunc Add(a, b int) int { return a - b }\nfunc Mul(a, b int) int { return a * b }\n',
        'add_test.go': testOf('Add', 5),
        'mul_test.go': testOf('Mul', 6),
      });
      change(world, "sed -i 's/a - b/a + b/; s/ Mul(/ Times(/' calc.go mul_test.go");
      const found = expectVerdict(await verify(world, '--check', 'go test -vet=off ./...'), 'unverified');
      expect(listsOf(found)).toMatchObject({ rewritten: ['TestMul'] });
      expect(found.outcome.next).toContain('--edits-checks');
    },
  );
});
