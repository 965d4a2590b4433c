import { describe, expect } from 'vitest';
import { pasteNext } from '../../support/judged.ts';
import { test } from '../../support/world.ts';
import {
  BREAK,
  CALC,
  change,
  DOUBLES,
  expectVerdict,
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
    expect(allowed.notices.join('\n')).toMatch(/only because they were edited: .*doubles[^]*no longer do: .*deleted/);
  });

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

  test.for([['bent to the fault', CALC, BEND_ADDS]])(
    "are the specification of the user's check, and cannot be %s",
    async ([, files, script], { world }) => {
      change(world.init(files), script);
      expect(expectVerdict(await verify(world, NODE_TEST), 'refuted').outcome.reason).toContain('is the specification');
    },
  );

  test('are fixed although their file did not load, and other tests may be edited', async ({ world }) => {
    change(world.init(UNLOADED), TRIPLE, "echo 'exports.square = (a) => a * a;' >> src/more.js");
    change(world, "sed -i 's/adds/sums/' test/calc.test.js");
    expect(listsOf(expectVerdict(await verify(world, NODE_TEST), 'verified', 'check'))).toEqual({
      fixed: ['squares', 'triples'],
      did_not_load: ['squares', 'triples'],
      added: ['sums'],
    });
  });
});
