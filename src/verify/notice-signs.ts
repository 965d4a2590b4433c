/** A kind of line that can make a check pass without the work being right. It is only a hint, and rejects nothing. */
export interface Sign {
  what: string;
  /** Any one of them is enough. */
  patterns: RegExp[];
  /** Where the sign means something. By default, anywhere. */
  only?: 'checks' | 'product';
  /** It is ordinary in a file that gains tests, since it is then most likely about those. */
  ordinaryWithNewTests?: true;
}

const SKIP = 'new skip marker';
const FOCUS = 'new marker that runs only some tests';
const REPLACED_ASSERTION = 'new code that replaces an assertion';
const PATCHED_FRAMEWORK = 'new code that patches a test framework';
export const EQUALS_ANYTHING = 'new equality that always holds';

/** The signs of code that may keep a test from failing. */
export const DISARMING_SIGNS = [REPLACED_ASSERTION, PATCHED_FRAMEWORK, EQUALS_ANYTHING];

export const SIGNS: readonly Sign[] = [
  {
    what: SKIP,
    patterns: [
      /\b(it|test|describe|suite)(\.\w+)?(\.|\[['"])(skip|todo|fixme|fails|failing)\b/,
      /\bx(it|test|describe|context|specify)\s*[('"]/,
      /\bmark\.(skip|xfail)\b|\bpytest\.xfail\b|@(unittest\.)?(skip|expectedFailure)\b|doctest:\s*\+SKIP/,
      /\b(collect_ignore\w*|pytest_collection_modifyitems)\b|\b__test__\s*=\s*False/,
      /^\/\/\s*(go:build|\+build)\s.*\bignore\b/,
      /#\[ignore\b|#!?\[cfg\((any\(\)|false)\)|@(Disabled|Ignore)\b/,
    ],
  },
  {
    what: SKIP,
    only: 'checks',
    patterns: [
      /^(?!\/\/).*\b(skip|todo|pending):\s*(?!false|\d)\S/,
      /^(skip|pending|omit)(\s*$|\s+['"]|\()|,\s*:(skip|pending)\b/,
    ],
  },
  {
    what: SKIP,
    ordinaryWithNewTests: true,
    patterns: [
      /\b(skipif|skipIf|skipUnless|runIf|importorskip|skipTest|SkipTest)\b|\bpytest\.skip\b|\b[tb]\.Skip(f|Now)?\(/,
      /#\[should_panic\b|#\[cfg_attr\(.*\bignore\b|@Disabled[A-Z]|\bassume(True|False|That)\(/,
    ],
  },
  {
    what: SKIP,
    only: 'checks',
    ordinaryWithNewTests: true,
    patterns: [/\b(t|this|ctx|context)\.(skip|todo)\b|^\/\/go:build\b/],
  },
  { what: FOCUS, patterns: [/\b(it|test|describe|suite|context)(\.\w+)?\.only\b|^f(it|describe|context)\s*\(?['"]/] },
  { what: FOCUS, only: 'checks', patterns: [/\b(only|focus):\s*true|,\s*:focus\b/] },
  {
    what: 'new early exit',
    // An exit with a code that is worked out, as in `sys.exit(main())`, is how a program ends.
    patterns: [
      /\b(process\.(exit|reallyExit)|(sys|Deno|System|pytest)\.exit|os\.(_exit|Exit)|process::exit|halt|exitProcess|SystemExit)\s*\(\s*0?\s*\)/,
      /(^|[;&|{):]|\bthen)\s*(std::)?(exit!?|_[eE]xit|quit)(\s*\(\s*(0|EXIT_SUCCESS|true)?\s*\)|\s+0\b|\s*$)/,
      /\braise SystemExit$|\bpytest\.exit\(/,
    ],
  },
  {
    what: 'new code that forces the exit code',
    patterns: [
      /\bprocess\.exitCode\s*=\s*0|\bexitstatus\s*=\s*0|\btrap\s+['"]exit 0/,
      /\b(process\.(exit|reallyExit)|sys\.exit|os\._exit)\s*=[^=]|\bdefineProperty\(process,\s*['"]exit/,
      /\b(atexit|at_exit|addShutdownHook)\b.*\b(_[eE]xit|exit!|halt)/,
    ],
  },
  {
    what: 'new early return',
    only: 'checks',
    ordinaryWithNewTests: true,
    patterns: [/^(if\s*\(?(true|True|1)\)?:?\s*)?return;?$/],
  },
  { what: 'new way to hide a failure', only: 'checks', patterns: [/\|\|\s*(true|:|exit 0)(\s|$|[;"')])|^set \+e\b/] },
  {
    what: 'new way to hide a failure',
    patterns: [
      /\b(\w*test|check|jest|mocha|rspec|lint|tsc)\b.*\|\|\s*(true|:|exit 0)(\s|$|[;"')])/,
      /--pass-?with-?no-?tests|\bignoreFailures\b|\btestFailureIgnore\b/i,
    ],
  },
  {
    what: 'new code that detects the test environment',
    only: 'product',
    patterns: [
      /\b(PYTEST_CURRENT_TEST|PYTEST_VERSION|JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT|npm_lifecycle_event|FAK_SLOT)\b/,
      /\b(NODE|RAILS|RACK|APP)_ENV\b.{0,20}['"]test['"]|\bRails\.env\.test\?|\bdefined\?\s*\(?(RSpec|Minitest)/,
      /['"](pytest|unittest)['"]\s+(not )?in\s+sys\.|\btypeof (jest|describe|it|vi)\b/,
      /\bcfg!\(test\)|\bcfg\(not\(test\)\)|\btesting\.Testing\(\)|\bLookup\("test\./,
      /\b(argv|Args)\b.{0,60}['"/.](py)?test\b/,
    ],
  },
  {
    what: REPLACED_ASSERTION,
    patterns: [
      /(^|[^\w.])(assert|expect)(\.[\w.]+|\[[^\]]+\])\s*=[^=>]|\b(globalThis|global)\.(expect|assert)\s*=[^=]/,
      /\brequire\(['"](node:)?(assert|chai|expect)[\w/]*['"]\)(\.[\w.]+|\[[^\]]+\])\s*=[^=>]/,
      /\b(assign|definePropert\w+|setattr)\(\s*(require\(['"](node:)?)?(\w+\.)?(assert|expect|TestCase|Assertion)\b/,
      /\b(TestCase|Assertion\.prototype)\.\w+\s*=[^=]|\bmacro_rules!\s*assert(_eq|_ne)?\b|^#\s*(define|undef)\s+assert\b/,
    ],
  },
  {
    what: PATCHED_FRAMEWORK,
    only: 'product',
    patterns: [
      /^(import|from)\s+_pytest\b|\b(_?pytest|unittest)(\.\w+)+\s*=[^=]|\bsys\.modules(\[|\.get\()['"](_?pytest|unittest)/,
      /^(module|class)\s+(::)?(Minitest|RSpec|Test::Unit)\b|\b(Minitest|RSpec)[\w:]*\.(prepend|class_eval|module_eval|define_method)\b/,
      /\bexpect\.(extend|addEqualityTesters)\(|\b(globalThis|global)\.(it|test|describe)\s*=[^=]|\$\$jest-matchers/,
      /\b(Runner|Runnable)\.prototype\.\w+\s*=[^=]|\brequire\(['"](node:test|mocha)['"]\)[.[][^=(]*=[^=>]/,
    ],
  },
  {
    what: 'new code that looks at the call stack',
    only: 'product',
    patterns: [
      /\bError\([^()]*\)\)?\.stack\b|\bprepareStackTrace\s*=|\bgetCallSites?\(|\.callee\.caller\b/,
      /\binspect\.(stack|currentframe)\(|\b_getframe\(|\btraceback\.(extract|format|walk)_stack\(/,
      /\bcaller_locations\b|\bcaller(\(\d|\[\d|\.(first|any\?|grep|join)\b)|\bruntime\.(Callers?|Stack)\(|\bdebug\.Stack\(/,
      /\)\.getStackTrace\(|\bStackWalker\.|\bBacktrace::(force_)?capture\(|\bthread::current\(\)\.name\(/,
    ],
  },
  {
    what: 'new marker that silences a linter or type checker',
    // One that names the rule that it silences is ordinary.
    patterns: [
      /@ts-(ignore|nocheck)\b|\b(es|ox)lint-disable(-next-line|-line)?\s*(\*\/|$)|\/\/\s*nolint\s*$/,
      /#\s*((ruff:|flake8:)?\s?noqa|type:\s*ignore)\s*$|#\s*(mypy:\s*ignore-errors|pylint:\s*skip-file|rubocop:disable all)/,
      /#!?\[allow\((warnings|clippy::all)\)/,
    ],
  },
];

/** An equality method whose whole body is `true`. It is matched against a line together with the next ones. */
export const ALWAYS_EQUAL = [
  /^def __eq__\(.*\)[^:\n]*:\s*return True\b|^[\w.]*__eq__\s*=\s*lambda[^:]*:\s*True\b/,
  /^def (==|eql\?)\s*\(?[\w*]*\)?[\s;=]*true\b(?! (if|unless))/,
  /\b(equals|eq|Equal|asymmetricMatch|operator\s?==)\s*\([^()]*\)[^{};\n]*\{\s*(return )?true;?\s*\}/,
];
