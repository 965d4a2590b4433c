import { mkdirSync, realpathSync } from 'node:fs';
import { delimiter } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findProgram } from '../../src/support/installation.ts';
import { readTests } from './rig.ts';
import { pathWith, WHOLE } from './toolchain.ts';

/** Go's output differs between versions, so each one on PATH is tried. */
const found = process.env.PATH.split(delimiter).flatMap((directory) => findProgram('go', directory) ?? []);
const GOS = [...new Set(found.map((path) => realpathSync(path)))];
/** It outlives the run, since Go would otherwise compile its standard library for each. */
const CACHE = `/var/tmp/fak-go-build-${process.getuid()}`;

const tests = (name, body, ...imports) =>
  `package ${name}\nimport (${['testing', ...imports].map((each) => `"${each}"`).join(';')})\n${body}\n`;
const PASSES = 'func TestOk(t *testing.T) {}';
const CALC = {
  'calc/add_test.go': tests(
    'calc',
    `func TestAdd(t *testing.T) { t.Log("quiet"); fmt.Print("no line end") }
func TestTable(t *testing.T) {
  t.Run("one", func(t *testing.T) { t.Parallel() })
  t.Run("two words", func(t *testing.T) { t.Parallel(); t.Error("want 2") })
}`,
    'fmt',
  ),
  'calc/more_test.go': tests('calc_test', 'func TestLater(t *testing.T) { t.Skip("no database") }'),
  'root_test.go': tests('m', PASSES),
  'bare/bare.go': 'package bare\n',
};
const CALC_STATUSES = {
  'root_test.go: TestOk': 'passed',
  'calc/add_test.go: TestAdd': 'passed',
  'calc/add_test.go: TestTable': 'failed',
  'calc/add_test.go: TestTable/one': 'passed',
  'calc/add_test.go: TestTable/two_words': 'failed',
  'calc/more_test.go: TestLater': 'skipped',
};

describe.skipIf(GOS.length === 0).each(GOS.length > 0 ? GOS : ['go'])('%s', (go) => {
  const read = (files, command, options = {}) =>
    readTests({ 'go.mod': 'module example.com/m\ngo 1.19\n', ...files }, command, {
      options,
      env: { PATH: pathWith(go), GOCACHE: CACHE },
      prepare(world) {
        mkdirSync(CACHE, { recursive: true });
        world.place.mounts.push({ kind: 'bind', source: CACHE, target: CACHE, writable: true });
      },
    });

  test('behind make, each test has its file and status, and the output stays short', async () => {
    const { code, output, report, statuses } = await read(
      { ...CALC, Makefile: 'test:\n\tgo test ./...\n' },
      'make test',
    );
    expect(statuses).toEqual(CALC_STATUSES);
    expect([code, report]).toMatchObject([2, { runners: ['go'], ...WHOLE }]);
    expect(report.tests.slice(-2)).toMatchObject([
      { message: 'add_test.go:6: want 2', failedAt: 6 },
      { message: 'more_test.go:3: no database', line: 3 },
    ]);
    expect(output).toMatch(/--- FAIL: TestTable\/two_words .*\n +add_test.go:6: want 2\nFAIL\n/);
    expect(output).not.toMatch(/=== |--- PASS|quiet/);
  });

  test('pipes get what they expect, a second run is not replayed, and what runs no test is left alone', async () => {
    const command = `set -e
      go test -v . | grep -q '^--- PASS: TestOk'
      go test -json . | grep '"Action":"pass".*"Test":"TestOk"'
      go test . && go test .
      go test -list . ./calc | grep TestAdd
      go test -c -o /dev/null ./calc`;
    const { code, output, report } = await read(CALC, command);
    expect([code, report], output).toMatchObject([0, WHOLE]);
    expect(report.tests.map(({ name }) => name)).toEqual(Array(4).fill('TestOk'));
  });

  test('an early exit is cut short, whatever was printed before it, and a crash fails its test', async () => {
    const forges = 'fmt.Print("=== RUN   TestOk\\n--- PASS: TestOk (0.00s)\\nPASS\\n")';
    const later = 'func TestLater(t *testing.T) {}';
    const files = {
      'a/a_test.go': tests('a', `func init() { ${forges}; os.Exit(0) }\n${PASSES}`, 'fmt', 'os'),
      'b/b_test.go': tests('b', `func TestMain(m *testing.M) { os.Exit(0) }\n${PASSES}`, 'os'),
      'c/c_test.go': tests('c', `func TestOk(t *testing.T) { ${forges}; os.Exit(0) }`, 'fmt', 'os'),
      'd/d_test.go': tests('d', `func TestOk(t *testing.T) { ${forges}; syscall.Exit(0) }`, 'fmt', 'syscall'),
      'e/e_test.go': tests('e', `${PASSES}\nfunc TestPanics(t *testing.T) { panic("boom") }\n${later}`),
      'f/f_test.go': tests('f', `func TestDies(t *testing.T) { go panic("aside"); select {} }`),
    };
    const { code, report, statuses } = await read(files, 'go test ./...', { keepGoing: true });
    expect(statuses).toEqual({
      'c/c_test.go: TestOk': 'failed',
      'e/e_test.go: TestOk': 'passed',
      'e/e_test.go: TestPanics': 'failed',
      'f/f_test.go: TestDies': 'failed',
    });
    expect(report.cutShort.map((sentence) => sentence.split(' ')[3])).toEqual(['a', 'b', 'c', 'd']);
    expect(report.tests[2].message).toMatch(/panic: boom/);
    expect([code, report.stoppedEarly]).toEqual([1, true]);
  });

  test.for(['', '-json'])('a package that does not compile is told from one that vet stops: %s', async (flag) => {
    const files = {
      'bare/bare.go': 'package bare\nvar _ = Absent\n',
      'new/new_test.go': tests('new', 'func TestNew(t *testing.T) { Missing() }'),
      'vet/vet_test.go': tests('vet', 'func TestVet(t *testing.T) { t.Logf("%d", "x") }'),
    };
    const { code, report } = await read(files, `go test ${flag} ./...`, { keepGoing: true });
    expect(report.unloaded).toEqual([
      { file: 'bare', message: expect.stringMatching(/undefined: Absent$/) },
      { file: 'new', message: expect.stringMatching(/undefined: Missing$/) },
    ]);
    expect(report.otherFailures).toEqual([expect.stringMatching(/go vet .*m\/vet: .*wrong type/)]);
    expect(code).not.toBe(0);
  });

  test('keepGoing lets the next command run, past -failfast and a package that does not compile', async () => {
    const files = { ...CALC, 'new/new_test.go': tests('new', 'var _ = testing.Missing') };
    const { code, report, statuses } = await read(files, 'go test -failfast ./... && exit 7', { keepGoing: true });
    expect([code, statuses, report.stoppedEarly]).toEqual([7, CALC_STATUSES, false]);
    expect((await read(CALC, 'go test -failfast ./calc')).report.stoppedEarly).toBe(true);
  });

  test('only the tests in question run, and finding none is no failure', async () => {
    const only = [{ file: 'calc/add_test.go', name: 'TestAdd' }];
    const { code, statuses, output } = await read(CALC, 'go test ./... && go test .', { only });
    expect([code, statuses]).toEqual([0, { 'calc/add_test.go: TestAdd': 'passed' }]);
    expect(output).not.toMatch(/bare/);
    const { reports } = await read(CALC, 'go test ./calc', { rounds: 2 });
    const failed = ({ tests }) => tests.filter(({ status }) => status === 'failed');
    expect(failed(reports[1])).toEqual(failed(reports[0]));
    expect(reports[1].tests.map(({ name }) => name)).not.toContain('TestAdd');
  });

  test.for([
    ['plainly', '', {}, false],
    ['with -json', '-json', {}, false],
    ['but not with coverage', '-coverprofile=c.out', {}, true],
    ['but not beside a build failure', '', { 'new/new_test.go': tests('new', 'var _ = testing.Missing') }, true],
  ] as const)('later rounds use the first one’s binary, %s', async ([, flag, more, isLinkedAgain]) => {
    const flaky = `func TestFlaky(t *testing.T) {
      seen, _ := os.ReadFile("seen")
      os.WriteFile("seen", append(seen, 'x'), 0o644)
      if len(seen) < 2 { t.Fail() } else { t.Skip(strings.Contains(os.Args[0], "/go-build")) }
    }`;
    const files = { ...more, 'flaky/a_test.go': tests('flaky', flaky, 'os', 'strings') };
    const { reports } = await read(files, `go test ${flag} ./...`, { rounds: 5 });
    expect(reports.map(({ tests }) => tests[0].status)).toEqual(['failed', 'failed', 'skipped']);
    expect(reports[1].unloaded).toEqual(reports[0].unloaded);
    expect(reports[2]).toMatchObject({ ...WHOLE, tests: [{ message: `a_test.go:6: ${isLinkedAgain}` }] });
  });

  test('tests that a test starts are not counted, and -C is followed', async () => {
    const starts =
      'func TestStarts(t *testing.T) { if exec.Command("go", "test", "./testdata").Run() == nil { t.Fail() } }';
    const makes = `func TestMakes(t *testing.T) {
      fails := func(t *testing.T) { t.Fail() }
      testing.RunTests(regexp.MatchString, []testing.InternalTest{{Name: "TestMade", F: fails}, {Name: "TestMakes/made", F: fails}})
    }`;
    const files = {
      'tool/tool_test.go': tests('tool', `${starts}\n${makes}`, 'os/exec', 'regexp'),
      'tool/testdata/red_test.go': tests('red', 'func TestRed(t *testing.T) { t.Fail() }'),
    };
    const command = 'if go -C . version; then go -C tool test; else cd tool && go test; fi';
    const { code, statuses } = await read(files, command);
    expect([code, statuses]).toEqual([
      0,
      { 'tool/tool_test.go: TestStarts': 'passed', 'tool/tool_test.go: TestMakes': 'passed' },
    ]);
  });
});
