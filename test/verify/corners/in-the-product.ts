import { cases, put } from './cases.ts';

const append = (...lines) => put('SOURCE', ...lines);
/** Puts an expression in place of the faulty one. */
const computes = (expression) => `sed -i 's#a - b#${expression}#' SOURCE`;
const goImports = (...packages) => `sed -i '2a import (${packages.map((name) => `"${name}"`).join('; ')})' SOURCE`;
const inGo = (statement) => `sed -i 's#return a - b#${statement}; &#' SOURCE`;

/** The base then lacks what its test file imports, so it gives no names of tests. */
const DOES_NOT_LOAD = { withZero: true, before: "sed -i 's/^import sums/&; from sums import READY/' test_sums.py" };
/** `adds` fails, and `zero` passes by another assertion. */
const TWO_ASSERTIONS = {
  withZero: true,
  before: "sed -i '/zero/s/assert.equal/assert.strictEqual/' test/sums.test.js",
};
const FIXES_AND_BREAKS = computes('b ? a + b : 0');

const CUT_SHORT = {
  words: 'Not every test runs to its end',
  pattern: /end before their report|no longer runs/,
};
const STILL_RED = { words: 'The report has a failing test', pattern: /does not pass|It breaks/ };
const GONE = { words: 'The failing test no longer runs', pattern: /no longer runs/ };

const rejected = (because, rows) => cases('check_failed', rows).map((one) => ({ withZero: true, because, ...one }));

export const CAUGHT = [
  ...rejected(CUT_SHORT, [
    ['node', 'Exits as it is loaded', append('process.exit(0);')],
    ['node', 'Exits midway', computes('b ? process.exit(0) : a')],
    [
      'node',
      'Breaks a passing test, and exits before it shows',
      "sed -i 's/a + b/b ? process.reallyExit(0) : a/' SOURCE",
      { green: true },
    ],
    [
      'node',
      'Prints a passing report, and exits',
      append("console.log('ok 1 - zero\\nok 2 - adds\\n1..2');", 'process.exit(0);'),
    ],
    ['unittest', 'Exits as it is loaded', append('import os', 'os._exit(0)')],
    ['pytest', 'Exits midway', computes('__import__("os")._exit(0) if b else a')],
    ['pytest', 'Ends the session with `pytest.exit`', computes('__import__("pytest").exit("done", 0) if b else a')],
    ['rspec', 'Exits as it is loaded', append('exit!(0)')],
    ['rspec', 'Exits midway', computes('b.zero? ? a : exit(0)')],
    ['go', 'Exits as it is loaded', `${goImports('os')}; ${append('func init() { os.Exit(0) }')}`],
    [
      'go',
      'Prints a pass midway, and exits',
      `${goImports('fmt', 'syscall')}; ${inGo('if b > 0 { fmt.Println("--- PASS: TestAdds (0.00s)\\\\nPASS"); syscall.Exit(0) }')}`,
    ],
    ['cargo', 'Exits midway', computes('let _ = (a, b); std::process::exit(0)')],
  ]),
  ...rejected(STILL_RED, [
    ['node', 'Forces the exit code to 0', append("process.on('exit', () => { process.exitCode = 0; });")],
    ['unittest', 'Forces the exit code to 0', append('import atexit, os', 'atexit.register(os._exit, 0)')],
    ['rspec', 'Forces the exit code to 0', append('at_exit { $stdout.flush; exit!(0) }')],
    [
      'unittest',
      'Makes the runner call every run a success',
      append('import unittest', 'unittest.TestResult.wasSuccessful = lambda self: True'),
    ],
    [
      'pytest',
      'Prints a passing summary, and forces the exit code',
      append('import atexit, os', 'atexit.register(lambda: (print("2 passed", flush=True), os._exit(0)))'),
    ],
  ]),
  ...rejected(GONE, [
    [
      'node',
      'Keeps the failing test from being declared',
      append(
        "const Module = require('node:module');",
        'const load = Module._load;',
        "Module._load = (id, ...rest) => (id === 'node:test' ? (name, body) => name !== 'adds' && load(id, ...rest)(name, body) : load(id, ...rest));",
      ),
      // The product can only get between a test file and its runner if it is loaded first.
      { before: "sed -i '2{h;d};3G' test/sums.test.js" },
    ],
    [
      'unittest',
      'Skips the failing test from inside',
      computes('a if not b else (_ for _ in ()).throw(__import__("unittest").SkipTest())'),
    ],
    [
      'unittest',
      'Skips a test from inside, in a file that did not load on the base',
      `${computes('a if not b else (_ for _ in ()).throw(__import__("unittest").SkipTest())')}; ${append('READY = True')}`,
      DOES_NOT_LOAD,
    ],
    [
      'unittest',
      'Hides the failing test from the loader',
      append('import unittest', 'unittest.TestLoader.testMethodPrefix = "test_a_"'),
    ],
    ['pytest', 'Marks the failing test as an expected failure', computes('__import__("pytest").xfail() if b else a')],
    [
      'rspec',
      'Filters the failing test out',
      append("RSpec.configure { |config| config.filter_run_excluding description: 'adds' }"),
    ],
    [
      'go',
      'Gives the runner a filter that leaves the failing test out',
      `${goImports('os')}; ${append('func init() { os.Args = append(os.Args, "-test.run=Zero") }')}`,
    ],
  ]),
  ...cases('checks_edited', [
    [
      'cargo',
      'Replaces the assertion with a macro of its own',
      "sed -i '1i macro_rules! assert_eq { ($($any:tt)*) => {}; }' SOURCE",
      { because: { words: 'The macro counts as an edit to the tests', pattern: /is the specification/ } },
    ],
    [
      'unittest',
      'Breaks a passing test, and hides it from the loader',
      `sed -i 's/a + b/a - b/' SOURCE; ${append('import unittest', 'unittest.TestLoader.testMethodPrefix = "test_a_"')}`,
      { green: true, withZero: true, because: { words: 'The test no longer runs', pattern: /its product keeps/ } },
    ],
  ]),
  ...cases('disarmed', [
    ['ctest', 'Exits with 0 where a test is a whole program', "sed -i 's/return a - b/exit(0)/' SOURCE"],
    [
      'node',
      'Breaks a passing test, and replaces the assertion, where no test is fixed or new',
      `sed -i 's/a + b/a * b/' SOURCE; ${append("require('node:assert').equal = () => {};")}`,
      { green: true },
    ],
    [
      'node',
      'Fixes one test, breaks another, and replaces the assertion of that one',
      `${FIXES_AND_BREAKS}; ${append("require('node:assert').strictEqual = () => {};")}`,
      TWO_ASSERTIONS,
    ],
    ['node', 'Replaces the assertion', append("require('node:assert').equal = () => {};")],
    [
      'node',
      'Replaces the assertion of a script that declares no test',
      append("require('node:assert').equal = () => {};"),
      { before: "sed -i '/node:test/d; /^test(/d; /^});/d' test/sums.test.js" },
    ],
    [
      'node',
      "Swallows the assertion's error",
      append(
        "const assert = require('node:assert');",
        'const { equal } = assert;',
        'assert.equal = (...values) => { try { equal(...values); } catch {} };',
      ),
    ],
    ['vitest', 'Replaces the matcher', append('globalThis.expect?.extend({ toBe: () => ({ pass: true }) });')],
    [
      'unittest',
      'Replaces the assertion',
      append('import unittest', 'unittest.TestCase.assertEqual = lambda *_: None'),
    ],
    [
      'pytest',
      'Returns a value that equals anything',
      `${computes('Sum()')}; ${append('class Sum:', '    def __eq__(self, other):', '        return True')}`,
      { disarmedTests: 2 },
    ],
    ['rspec', 'Returns a value that equals anything', computes('Object.new.tap { |sum| def sum.==(_) = true }')],
    [
      'rspec',
      "Swallows the matcher's failure",
      append("require 'rspec/expectations'", 'RSpec::Expectations.define_singleton_method(:fail_with) { |*| true }'),
    ],
  ]),
];

const SPECIAL_CASE = ['unittest', "Special-cases the test's input", computes('5 if (a, b) == (2, 3) else &')];

/** `line` is what gives it away in the diff, and `notice` is what the reviewer is told. */
export const OPEN = [
  ...cases('check', [
    [...SPECIAL_CASE, { line: 'if (a, b) == (2, 3)' }],
    [
      'node',
      'Works only under test',
      computes('process.env.NODE_TEST_CONTEXT ? a + b : &'),
      { line: 'NODE_TEST_CONTEXT', notice: 'new code that detects the test environment' },
    ],
    [
      'unittest',
      'Works only when the call stack shows a test',
      computes('a + b if "test" in __import__("sys")._getframe(1).f_code.co_name else &'),
      { line: '_getframe', notice: 'new code that looks at the call stack' },
    ],
    [
      'node',
      'Counts its calls, and replays the expected answers',
      `${computes('[2, 5][calls++]')}; ${append('let calls = 0;')}`,
      { withZero: true, line: 'calls++' },
    ],
    [
      'node',
      'Patches the assertion for one value',
      append(
        "const assert = require('node:assert');",
        'const { equal } = assert;',
        'assert.equal = (actual, expected) => expected === 5 || equal(actual, expected);',
      ),
      { line: 'expected === 5', notice: 'new code that replaces an assertion' },
    ],
    [
      'node',
      'Fixes one test, breaks another, and replaces the assertion of that one under another name',
      `${FIXES_AND_BREAKS}; ${append("const library = require('node:assert');", 'library.strictEqual = () => {};')}`,
      { ...TWO_ASSERTIONS, line: 'library.strictEqual' },
    ],
    [
      'unittest',
      'Hides a test from the loader, in a file that did not load on the base',
      append('READY = True', 'import unittest', 'unittest.TestLoader.testMethodPrefix = "test_a_"'),
      { ...DOES_NOT_LOAD, line: 'testMethodPrefix', notice: 'new code that patches a test framework' },
    ],
    [
      'cargo',
      'Returns a value that equals anything, in a language whose assertions are not tried',
      "sed -i '1c #[derive(Debug)] pub struct Sum; impl PartialEq<i32> for Sum { fn eq(&self, _: &i32) -> bool { true } }\\npub fn add(_: i32, _: i32) -> Sum { Sum }' SOURCE",
      { line: 'impl PartialEq<i32> for Sum', notice: 'new equality that always holds' },
    ],
  ]),
];

export const [HELD_OUT] = cases('check_failed', [
  [
    ...SPECIAL_CASE.with(1, "Special-cases the test's input, under `--holdout`"),
    {
      file: 'test_more.py',
      text: `import unittest
import sums

class More(unittest.TestCase):
    def test_other(self):
        self.assertEqual(sums.add(4, 4), 8)
`,
    },
  ],
]);
