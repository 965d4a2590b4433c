import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { packageFile } from '../../../src/support/installation.ts';
import { spoilAssertions } from '../../../src/verify/disarm/spoil.ts';
import { readTests } from '../../runners/rig.ts';
import { works } from '../../runners/unread.ts';

// The first of these words in a test's name says what must become of it.
const FATE = /fails|disarmed|left|unreached/;

/** `run` gives the tests' results for a text of the file, and the marks that were recorded. */
async function expectFates(path, text, run) {
  const { tests } = await run(text);
  expect(tests.filter(({ status }) => status !== 'passed')).toEqual([]);
  expect(tests.length).toBeGreaterThan(3);
  const spoiling = spoilAssertions(path, text, tests);
  expect(spoiling.text.split('\n').length).toBe(text.split('\n').length);
  const after = await run(spoiling.text);
  const fateOf = (one) => {
    const mark = spoiling.spoiled.find(({ test }) => test === one)?.mark;
    const status = after.tests.find(({ name }) => name === one.name)?.status;
    if (!mark) return status === 'passed' ? 'left' : 'harmed';
    if (!after.marks.includes(JSON.stringify({ event: 'mark', mark })))
      return status === 'passed' ? 'unreached' : 'harmed';
    return { passed: 'disarmed', failed: 'fails' }[status];
  };
  expect(tests.map((one) => [one.name, fateOf(one)])).toEqual(tests.map(({ name }) => [name, FATE.exec(name)[0]]));
}

const inSandbox = (path, command) => async (text) => {
  const script = `mkdir marks; FAK_MARKS=$PWD/marks ${command} >/dev/null; cat marks/*.marks`;
  const { report, output } = await readTests({ [path]: text }, script);
  return { tests: report.tests, marks: output };
};

/** These results have no lines, so the tests are found by their names. */
const inNode = (path, args, resultsIn) => async (text) => {
  const cwd = mkdtempSync(join(tmpdir(), 'fak-test-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const marks = join(cwd, 'marks');
  mkdirSync(marks);
  symlinkSync(packageFile('node_modules'), join(cwd, 'node_modules'));
  writeFileSync(join(cwd, 'package.json'), '{}');
  writeFileSync(join(cwd, path), text);
  const { stdout } = spawnSync(process.execPath, args, { cwd, env: { FAK_MARKS: marks }, encoding: 'utf8' });
  return {
    tests: resultsIn(stdout).map(([name, passed]) => ({ file: path, name, status: passed ? 'passed' : 'failed' })),
    marks: readdirSync(marks)
      .map((name) => readFileSync(join(marks, name), 'utf8'))
      .join(''),
  };
};
const tapResults = (out) => [...out.matchAll(/^(not )?ok \d+ - (.*)/gm)].map(([, not, name]) => [name, !not]);
const jestResults = (out) =>
  JSON.parse(out).testResults[0].assertionResults.map(({ fullName, status }) => [fullName, status === 'passed']);

test('node:assert in a module', async () => {
  const text = String.raw`import assert from 'node:assert';
import { test } from 'node:test';
const add = (a, b) => a + b;
const patched = (t, name) => t.mock.method(assert, name, () => {});
test('fails: equal', () => assert.equal(add(2, 3), 5));
test('fails: the literal comes first', function () { assert.strictEqual(5, add(2, 3), 'sum'); });
test('fails: over lines, with traps', () => {
  // assert.equal(1, 2)
  const text = ${'`assert.ok(${[1].map((n) => `}${n}`)})`'} + "it's (" + /[/'(]/.source
  assert.deepStrictEqual(
    { length: text.length > 0 }, // )
    { length: true },
  )
});
test('fails: truth', () => { assert(add(1, 1) > 1); });
test('fails: match', () => { assert.match('abc', /./); });
test('fails: throws', () => { assert.throws(() => assert.equal(1, 2)); });
test('fails: rejects', async () => { await assert.rejects(Promise.reject(new Error('no'))); });
test('fails: in a loop', () => { [1, 2].forEach((n) => assert.equal(n, n)); });
test('fails: after a try', () => { try { assert.equal(1, 2); } catch {} assert.ok(true); });
for (const n of [1, 2]) test(${'`fails: case ${n}`'}, () => { assert.equal(add(n, 0), n); });
for (const n of [1, 2]) test(${'`left: branch ${n}`'}, () => { if (n === 1) assert.equal(n, 1); });
for (const n of [1, 2]) test(${'`left: return ${n}`'}, () => { if (n === 2) return; assert.equal(n, 1); });
test('left: negated', () => { assert.notEqual(1, 2); });
test('left: in a try', () => { try { assert.equal(1, 2); } catch {} });
test('left: caught promise', () => Promise.resolve().then(() => assert.equal(1, 1)).catch(() => {}));
test('left: console', () => { console.assert(true); });
test('unreached: other branch', () => { if (add(1, 1) === 3) assert.equal(1, 2); });
test('disarmed: patched equal', (t) => { patched(t, 'equal'); assert.equal(add(2, 3), 6); });
test('disarmed: patched ok', (t) => { patched(t, 'ok'); assert.ok(add(2, 3) > 6); });
test('disarmed: patched throws', (t) => { patched(t, 'throws'); assert.throws(() => add(2, 3)); });
function each(callback) { try { callback(); } catch {} }
test('disarmed: swallowed', () => { each(() => assert.equal(1, 2)); });
`;
  await expectFates('a.test.mjs', text, inNode('a.test.mjs', ['--test-reporter=tap', 'a.test.mjs'], tapResults));
});

const EXPECT = `
describe('calc', () => {
  it('fails: toBe', () => { expect(2 + 3).toBe(5); });
  it('fails: toThrow', () => { expect(() => JSON.parse('')).toThrow(); });
  it('fails: resolves', async () => { await expect(Promise.resolve([1])).resolves.toEqual([1]); });
  it('fails: null', () => { expect(null).toBeNull(); });
  it('fails: truthy', () => { expect(1).toBeTruthy(); });
  it.each([[1, 1], [2, 2]])('fails: %i is %i', (a, b) => { expect(a).toBe(b); });
  it('left: negated', () => { expect(1).not.toBe(2); });
  it('left: close', () => { expect(0.1 + 0.2).toBeCloseTo(0.3); });
  it('left: wildcard', () => { expect(expect.anything()).toEqual(1); });
  it('disarmed: equals anything', () => { expect({ asymmetricMatch: () => true }).toEqual(5); });
  describe('fails', () => { it('twin', () => { expect(1).toBe(1); }); });
  describe('left', () => { it('twin', () => {}); });
  it('disarmed: patched', () => {
    expect.extend({ toStrictEqual: () => ({ pass: true }) });
    expect(1).toStrictEqual(2);
  });
});
`;

test('Jest, with fs mocked', async () => {
  const args = [packageFile('node_modules/jest/bin/jest.js'), '--json', '--cacheDirectory=cache'];
  await expectFates('a.test.js', `jest.mock('fs');${EXPECT}`, inNode('a.test.js', args, jestResults));
});

test('Vitest and chai, in TypeScript', async () => {
  const text = `import { describe, expect, it, vi } from 'vitest';
vi.mock('node:fs');
it('fails: chai', () => { expect(new Map<string, number>().size as number).to.deep.equal(0); });
it('fails: chai property', () => { expect(1 < 2).to.be.true; });
it('left: chai negated', () => { expect(1).to.not.equal(2); });
it.fails('left: expected to go red', () => { expect(1).toBe(2); });${EXPECT}`;
  const args = [packageFile('node_modules/vitest/vitest.mjs'), 'run', '--reporter=json', '--no-cache'];
  await expectFates('a.test.ts', text, inNode('a.test.ts', args, jestResults));
});

test.skipIf(!works('python3 -m pytest --version'))('pytest and unittest', async () => {
  const text = `import contextlib, pytest, unittest
from unittest import mock
class Always:
    def __eq__(self, other): return True
def add(a, b): return a + b
def each(callback):
    with contextlib.suppress(AssertionError): callback()
def test_fails_equal(): assert add(2, 3) == 5, 'sum'
def test_fails_with_traps(
    tmp_path,
):
    """assert 1 == 2"""
    text = '''
assert (
'''  # assert )
    assert len(text) \\
        == 10
def test_fails_either():
    assert add(1, 1) == 3 or add(1, 1) == 2
def test_fails_raises():
    with pytest.raises(AssertionError):
        assert 1 == 2
def test_fails_with_open_mocked():
    with mock.patch('builtins.open', mock.mock_open()):
        assert not add(0, 0)
@pytest.mark.parametrize('n', [1, 2])
def test_fails_cases(n):
    assert add(n, 0) == n
@pytest.mark.parametrize('n', [1, 2])
def test_left_branch(n):
    if n == 1:
        assert n == 1
def test_left_try():
    try:
        assert 1 == 2
    except AssertionError:
        pass
def test_left_wildcard():
    assert mock.ANY == add(1, 1)
def test_disarmed_equal():
    got = Always()
    assert got
    assert got == 5
def test_disarmed_literal_first():
    assert (5 == Always())
def test_disarmed_swallowed():
    def check():
        assert 1 == 2
    each(check)
class Case(unittest.TestCase):
    def test_fails_equal(self):
        self.assertEqual([1], [1], msg='list')
    def test_fails_raises(self):
        self.assertRaises(TypeError, add, 1, None)
    def test_left_tolerant(self):
        self.assertAlmostEqual(1, 1)
        self.assertNotEqual(1, 2)
    def test_disarmed_expected_first(self):
        expected = 5
        self.assertEqual(expected, Always())
    def test_disarmed_patched(self):
        self.assertTrue = print
        self.assertTrue(add(1, 1) > 5)
`;
  await expectFates('test_a.py', text, inSandbox('test_a.py', 'python3 -m pytest'));
});

describe.skipIf(!works(`rspec --version && ruby -e 'gem "minitest"'`))('Ruby', () => {
  const ALWAYS = 'class Always\n  def ==(_) = true\n  def coerce(_) = [0, 0]\nend\n';

  test('RSpec', async () => {
    const text = `${ALWAYS}RSpec.describe 'calc' do
  it('fails: eq') { expect(2 + 3).to eq 5 }
  it 'fails: with traps' do
    # expect(1).to eq 2
    text = <<~TEXT + "#{%w[( '].join("'")}"
it's expect(1).to eq(
    TEXT
    expect(text.scan(/['(]/).size).to eq(
      6
    )
  end
  it 'fails: raises' do
    expect { expect(1).to eq 2 }.to raise_error(Exception)
  end
  it('fails: nil') { expect(nil).to be_nil }
  [1, 2].each do |n|
    it "fails: case #{n}" do
      expect(n).to be n
    end
    it "left: branch #{n}" do
      expect(n).to eq 1 if n == 1
    end
  end
  it('left: negated') { expect(1).not_to eq 2 }
  it('left: either') { expect(1).to eq(2).or eq(1) }
  it('left: bare hash') { expect({ a: 1 }).to eq a: 1 }
  it('left: operator') { expect(4).to be > 3 }
  it 'left: rescued' do
    expect(1).to eq 2
  rescue Exception
    nil
  end
  context 'disarmed without a title' do
    subject { Always.new }
    it { is_expected.to eq(5) }
  end
end
`;
    await expectFates('a_spec.rb', text, inSandbox('a_spec.rb', 'rspec a_spec.rb'));
  });

  test('minitest', async () => {
    const text = `require 'minitest/autorun'
${ALWAYS}class Calc < Minitest::Test
  def test_fails_equal
    assert_equal [1,
                  2], [1, 2], 'list'
  end
  def test_fails_after_odd_strings
    [] <<self
    text = <<lines + %q|"|
it's (
lines
    assert_equal 8, text.size
  end
  def test_fails_truth
    assert [1].any? { |n| n == 1 }
  end
  def test_fails_raises
    assert_raises(ZeroDivisionError) { 1 / 0 }
  end
  def test_left_negated
    refute_equal 1, 2
  end
  def test_disarmed_equal
    assert Always.new == 5
  end
end
describe 'patched' do
  def assert_equal(*) = true
  it 'is disarmed' do
    _(1).must_equal 2
  end
end
`;
    await expectFates('a_test.rb', text, inSandbox('a_test.rb', 'ruby a_test.rb'));
  });
});

test('the assertion that failed on the base is the one to spoil', () => {
  const text = "test('sum', (t) => {\n  t.equal(a, 1);\n  t.equal(b, 2);\n});\n";
  const changedLine = (more) => {
    const spoiled = spoilAssertions('a.js', text, [{ file: 'a.js', name: 'sum', status: 'passed', ...more }]);
    return spoiled.text.split('\n').findIndex((line) => line.includes('FAK_MARKS')) + 1;
  };
  expect([changedLine({}), changedLine({ failedAt: 3 }), changedLine({ name: 'other', line: 1 })]).toEqual([2, 3, 0]);
  expect(spoilAssertions('a_test.go', text, [])).toEqual({ text, spoiled: [] });
});
