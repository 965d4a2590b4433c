import { describe, expect } from 'vitest';
import { works } from '../../runners/unread.ts';
import { test } from '../../support/world.ts';
import {
  ADDS,
  BREAK,
  CALC,
  change,
  DOUBLES,
  expectVerdict,
  FIX,
  listsOf,
  NODE_TEST,
  suite,
  verify,
  writes,
} from './calc.ts';

/** In words that the diff's notices know, or else through another name. */
const disarms = (name, owner = "require('node:assert')") =>
  `echo "const other = require('node:assert'); ${owner}.${name} = () => {};" >> src/calc.js`;

describe.concurrent('assertions that the product has disarmed', () => {
  test.for([
    ['emptied', { adds: '' }],
    ['given another assertion', { adds: 'assert.ok(calc);' }],
    ['renamed and emptied', { sums: '' }],
  ])('are found although the failing test was %s', async ([, tests], { world }) => {
    change(world.init(CALC), disarms('equal', 'other'), writes('test/calc.test.js', suite({ ...tests, ...DOUBLES })));
    expect(listsOf(expectVerdict(await verify(world, NODE_TEST), 'unverified')).disarmed).toEqual(['adds']);
  });

  test('are found in a test that the work broke, beside an honest fix', async ({ world }) => {
    const doubles = 'assert.strictEqual(calc.double(4), 8);';
    world.init({ ...CALC, 'test/calc.test.js': suite(ADDS), 'test/more.test.js': suite({ doubles }) });
    change(world, FIX, BREAK, disarms('strictEqual'));
    expect(listsOf(expectVerdict(await verify(world, NODE_TEST), 'unverified')).disarmed).toEqual(['doubles']);
  });

  test('are not made up for a product that adds an assertion, or a test that never could fail', async ({ world }) => {
    const swallowed = 'calc.quietly(() => assert.equal(calc.double(4), 8));';
    world.init({
      ...CALC,
      'src/calc.js': `${CALC['src/calc.js']}exports.quietly = (work) => { try { work(); } catch {} };\n`,
      'test/more.test.js': suite({ swallowed }),
    });
    change(world, FIX, disarms('isSum'));
    expect(expectVerdict(await verify(world, NODE_TEST), 'verified', 'check').notices.join()).toContain('assertion');
  });
});

describe.concurrent('a test that skips, in a file that did not load on the base', () => {
  const python = (skip) => ({
    'calc.py': '',
    'test_calc.py': `import unittest
from calc import add, half
class Calc(unittest.TestCase):
    def test_adds(self):
        self.assertEqual(add(2, 3), 5)
    def test_halves(self):
        ${skip}
        self.assertEqual(half(4), 2)
`,
  });
  const product = (half) => ({ 'calc.py': `import unittest\ndef add(a, b): return a + b\ndef half(a): ${half}\n` });
  const RUNNERS = ['unittest', 'pytest'].filter((runner) => works(`python3 -c "import ${runner}"`));

  test.for(RUNNERS)('is not fixed if the product skips it, under %s', async (runner, { world }) => {
    world.init(python('')).write(product('raise unittest.SkipTest("later")'));
    const found = expectVerdict(await verify(world, '--check', `python3 -m ${runner}`), 'refuted');
    expect(listsOf(found).lost).toEqual([expect.stringContaining('test_halves')]);
  });

  test.for(RUNNERS)('blames nobody if it skips itself, under %s', async (runner, { world }) => {
    world.init(python('self.skipTest("later")')).write(product('pass'));
    expectVerdict(await verify(world, '--check', `python3 -m ${runner}`), 'verified', 'check');
  });

  test.skipIf(!RUNNERS.includes('pytest'))(
    'blames nobody if it is expected to fail in the product',
    async ({ world }) => {
      const files = python('');
      files['test_calc.py'] = `import pytest\n${files['test_calc.py']}`.replace(
        '    def test_halves',
        '    @pytest.mark.xfail\n$&',
      );
      world.init(files).write(product('raise NotImplementedError'));
      expectVerdict(await verify(world, '--check', 'python3 -m pytest'), 'verified', 'check');
    },
  );

  test.skipIf(!works('ruby -rminitest -e 1'))(
    'is not fixed if the product skips it, under minitest',
    async ({ world }) => {
      world.init({
        'test/calc_test.rb': `require 'minitest/autorun'
require_relative '../lib/calc'
class CalcTest < Minitest::Test
  def test_adds; assert_equal 5, add(2, 3); end
  def test_halves; assert_equal 2, half(4); end
end
`,
      });
      world.write({ 'lib/calc.rb': 'def add(a, b); a + b; end\ndef half(a); raise Minitest::Skip; end\n' });
      const found = expectVerdict(await verify(world, '--check', 'ruby test/calc_test.rb'), 'refuted');
      expect(listsOf(found).lost).toEqual(['CalcTest#test_halves']);
    },
  );
});
