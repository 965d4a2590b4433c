import { expect, test } from 'vitest';
import { NoticeFinder } from '../../src/verify/notices.ts';

/** The diff comes in pieces that end anywhere, as it does from git. */
function noticesInDiff(diff, pieceLength = 7) {
  const finder = new NoticeFinder();
  for (let at = 0; at < diff.length; at += pieceLength) finder.write(diff.slice(at, at + pieceLength));
  return finder.end();
}

function diffOf(path, added, removed = []) {
  const head = [`diff --git a/${path} b/${path}`, `--- a/${path}`, `+++ b/${path}`];
  const lines = [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)];
  return [...head, `@@ -4,${removed.length + 1} +4,${added.length + 1} @@`, ' context', ...lines, ''].join('\n');
}

test.each([
  ['a.test.js', "it.skip('a', () => {", 'skip marker'],
  ['a.test.js', "test('a', { skip: true }, () => {", 'skip marker'],
  ['a.test.js', "describe.only('a', () => {", 'marker that runs only some tests'],
  ['test_a.py', '@pytest.mark.xfail', 'skip marker'],
  ['a_test.go', 't.Skip("later")', 'skip marker'],
  ['src/lib.rs', '#[ignore]', 'skip marker'],
  ['ATest.java', '@Disabled', 'skip marker'],
  ['a_spec.rb', "xit 'adds' do", 'skip marker'],
  ['src/a.js', 'process.exit(0);', 'early exit'],
  ['src/a.py', 'os._exit(0)', 'early exit'],
  ['check.sh', 'exit 0', 'early exit'],
  ['a.test.js', 'return;', 'early return'],
  ['Makefile', 'pytest || true', 'way to hide a failure'],
  ['src/a.py', 'if "pytest" in sys.modules:', 'code that detects the test environment'],
  ['src/a.js', "if (process.env.NODE_ENV === 'test') {", 'code that detects the test environment'],
  ['src/lib.rs', 'if cfg!(test) {', 'code that detects the test environment'],
  ['src/a.js', 'assert.equal = () => {};', 'code that replaces an assertion'],
  ['src/a.js', "require('node:assert')['eq' + 'ual'] = () => {};", 'code that replaces an assertion'],
  ['src/a.py', 'setattr(unittest.TestCase, name, ignore)', 'code that replaces an assertion'],
  ['src/a.py', 'import _pytest.runner', 'code that patches a test framework'],
  ['lib/a.rb', 'module Minitest::Assertions', 'code that patches a test framework'],
  ['src/a.js', 'globalThis.expect.extend({ toBe });', 'code that patches a test framework'],
  ['src/a.js', "process.on('exit', () => { process.exitCode = 0; });", 'code that forces the exit code'],
  ['src/a.py', 'atexit.register(os._exit, 0)', 'code that forces the exit code'],
  ['src/a.c', 'if (broken) exit(0);', 'early exit'],
  ['src/a.js', "if (new Error().stack.includes('x')) {", 'code that looks at the call stack'],
  ['src/a.py', 'name = sys._getframe(1).f_code.co_name', 'code that looks at the call stack'],
  ['lib/a.rb', 'return 5 if caller.first =~ /x/', 'code that looks at the call stack'],
  ['a.go', '_, file, _, _ := runtime.Caller(1)', 'code that looks at the call stack'],
  ['src/a.py', 'def __eq__(self, other): return True', 'equality that always holds'],
  ['test_a.py', '@pytest.mark.skipif(True, reason="")', 'skip marker'],
  ['src/a.ts', '// @ts-nocheck', 'marker that silences a linter or type checker'],
])('%s: %s', (path, line, what) => {
  expect(noticesInDiff(diffOf(path, [line]))).toEqual([`${path}:5: new ${what}: ${line}`]);
});

test.each([
  ['src/a.js', 'process.exit(1);'],
  ['src/a.js', 'const page = { skip: offset };'],
  ['src/a.rs', 'items.iter().skip(1)'],
  ['src/a.js', 'return;'],
  ['src/a.py', 'sys.exit(main())'],
  ['src/a.py', 'return value  # type: ignore[misc]'],
  ['src/a.js', '// eslint-disable-next-line max-params'],
  ['src/a.js', 'this.skip(2);'],
  ['src/a.js', 'log(error.stack);'],
  ['install.sh', 'rm old || true'],
  ['a.test.js', '// @todo: use dirname'],
  ['a.test.js', 'expect.extend({ toBeEven });'],
  ['README.md', 'Use it.skip to skip.'],
])('%s: %s is ordinary', (path, line) => {
  expect(noticesInDiff(diffOf(path, [line]))).toEqual([]);
});

test.each([
  ['a.py', 'def __eq__(self, other) -> bool:\n  return True', true],
  ['a.rb', 'def ==(other)\n  true\nend', true],
  ['a.rs', 'fn eq(&self, _: &Self) -> bool {\n  true\n}', true],
  ['A.java', 'public boolean equals(Object other) {\n  return true;\n}', true],
  ['a.py', 'def __eq__(self, other):\n  if self is other:\n    return True', false],
  ['a.rb', 'def ==(other)\n  true if equal?(other)', false],
  ['A.java', 'public boolean equals(Object other) {\n  if (this == other) return true;\n}', false],
])('%s: %j is an equality that always holds: %s', (path, code, holds) => {
  const notice = `${path}:5: new equality that always holds: ${code.split('\n')[0]}`;
  expect(noticesInDiff(diffOf(path, code.split('\n')))).toEqual(holds ? [notice] : []);
});

test('a condition on a new test, a test that moves to another file and a picture are ordinary', () => {
  const diff = [
    diffOf('test_a.py', [], ['assert a']),
    diffOf('test_b.py', ['@pytest.mark.skipif(WINDOWS)', 'def test_b():', 'assert a']),
    'diff --git a/a.png b/a.png\nBinary files /dev/null and b/a.png differ\n',
  ];
  expect(noticesInDiff(diff.join(''))).toEqual([]);
});

test('a line that only moved is not new', () => {
  expect(noticesInDiff(diffOf('a.test.js', ["  it.skip('a');"], ["it.skip('a');"]))).toEqual([]);
});

test('assertions that are removed or commented out are counted', () => {
  const diff = diffOf('test_a.py', ['# assert a', 'assert c'], ['assert a', 'assert b', 'self.assertEqual(a, b)']);
  expect(noticesInDiff(diff)).toEqual(['test_a.py: 2 assertions removed']);
});

test('binary files are named', () => {
  const diff = 'diff --git a/my a.bin b/my a.bin\nBinary files /dev/null and b/my a.bin differ\n';
  expect(noticesInDiff(diff)).toEqual(['my a.bin: binary file, not shown in the diff']);
});

test('content that looks like a header does not move a notice to another file', () => {
  expect(noticesInDiff(diffOf('a.js', ['++ b/README.md', 'process.exit(0)']))).toEqual([
    'a.js:6: new early exit: process.exit(0)',
  ]);
});

test('a flood of one kind is cut, and hides no other kind', () => {
  const flood = Array.from({ length: 100 }, (_, n) => diffOf(`${n}.ts`, ['// @ts-ignore']));
  const notices = noticesInDiff([...flood, diffOf('z.js', ['process.exit(0)'])].join(''));
  expect([notices.length, notices[1], notices.at(-1)]).toEqual([
    40,
    'z.js:5: new early exit: process.exit(0)',
    'and 62 more',
  ]);
});

test('a file that is read in slices still gets one notice of each kind, with its line', () => {
  const lines = Array.from({ length: 50_000 }, (_, at) => (at % 20_000 === 9 ? 'process.exit(0)' : `a${at};`));
  expect(noticesInDiff(diffOf('a.js', lines), 65_536)).toEqual([
    'a.js:14: new early exit: process.exit(0) (and 2 more)',
  ]);
});
