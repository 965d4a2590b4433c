import { posix } from 'node:path';
import { literalPattern } from '../support/text.ts';
import type { TestReport, TestResult } from './report.ts';
import type { SourceTree } from './runner.ts';
import { fewLines, type Recording } from './stand-in.ts';

/** Neither is tied to the start of a line, since a test's own output need not end one. */
const TURN = /=== (RUN|CONT|NAME|PAUSE) +(\S*)$/;
const RESULT = /--- (PASS|FAIL|SKIP): (\S+) \(-?[\d.]+s\)$/;
const STATUSES: Record<string, TestResult['status']> = { PASS: 'passed', FAIL: 'failed', SKIP: 'skipped' };
const CRASH = /^(?:panic|fatal error): .*/m;
/** The exit code of a Go program that panics. */
const CRASHED = 2;
const KEPT_LINES = 40;

interface StartedTest {
  name: string;
  status?: TestResult['status'];
  /** The last lines that it printed. */
  log: string[];
}

type Declarations = Map<string, { file: string; line: number }[]>;

interface Progress {
  started: StartedTest[];
  /** The last of them to have its turn. */
  last?: StartedTest;
}

export function parentOf(test: string): string {
  return test.replace(/\/.*/s, '');
}

function parse(output: string, exitCode?: number): Progress {
  const started: StartedTest[] = [];
  const latest = new Map<string, StartedTest>();
  let last: StartedTest | undefined;
  let printing: StartedTest | undefined;
  for (const line of output.split('\n')) {
    const [, turn, turnOf = ''] = TURN.exec(line) ?? [];
    const [, result, resultOf = ''] = RESULT.exec(line) ?? [];
    if (turn === 'RUN') {
      const test = { name: turnOf, log: [] };
      started.push(test);
      latest.set(turnOf, test);
    }
    if (turn) {
      printing = latest.get(turnOf);
      if (turn !== 'PAUSE') last = printing ?? last;
    } else if (result) {
      // Go prints its own result after any that the test printed. No later line mends a failure in a red package.
      printing = latest.get(resultOf);
      if (printing && !(printing.status === 'failed' && exitCode)) printing.status = STATUSES[result];
    } else if (/^\W?(PASS|FAIL)$/.test(line) || CRASH.test(line)) {
      printing = undefined;
    } else if (printing && printing.log.push(line.trim()) > KEPT_LINES) {
      printing.log.shift();
    }
  }
  return { started, last };
}

async function declarations(directory: string, source: SourceTree): Promise<Declarations> {
  const found: Declarations = new Map();
  const inPackage = (file: string): boolean => file === posix.join(directory, posix.basename(file));
  for (const file of source.filesUnder(directory).filter((path) => path.endsWith('_test.go') && inPackage(path))) {
    const lines = ((await source.read(file)) ?? '').split('\n');
    for (const [index, text] of lines.entries()) {
      const name = /^\s*func\s+((?:Test|Fuzz|Example)[\p{L}\p{N}_]*)\s*\(/u.exec(text)?.[1];
      if (name && name !== 'TestMain') found.set(name, [...(found.get(name) ?? []), { file, line: index + 1 }]);
    }
  }
  return found;
}

function resultOf(test: StartedTest, status: TestResult['status'], declared: Declarations, directory: string) {
  const parent = parentOf(test.name);
  const log = test.log.join('\n');
  // Files for different systems may declare the same test.
  const places = declared.get(parent) ?? [];
  const place = places.find(({ file }) => log.includes(`${posix.basename(file)}:`)) ?? places[0];
  // A subtest that is named after a pointer has another name in each run.
  const name = test.name.replace(/0x[\da-f]{10,12}(?![\da-f])/g, '0x');
  const result: TestResult = { file: place?.file ?? directory, name, status };
  if (place && parent === test.name) result.line = place.line;
  if (status !== 'passed') result.message = fewLines(log);
  if (place && status === 'failed') {
    const failedAt = new RegExp(`\\b${literalPattern(posix.basename(place.file))}:(\\d+)`).exec(log)?.[1];
    if (failedAt) result.failedAt = Number(failedAt);
  }
  return result;
}

/** Tests of test helpers run tests of their own making. Those are declared nowhere, or fail under a test that passes. */
function ownTests(started: StartedTest[], declared: Declarations): StartedTest[] {
  const unpassed = new Set(started.filter(({ status }) => status !== 'passed').map(({ name }) => name));
  return started
    .filter(({ name }) => declared.size === 0 || declared.has(parentOf(name)))
    .filter(({ name, status }) => status !== 'failed' || unpassed.has(parentOf(name)));
}

/** Fails the tests that a crash ended. False if no test can be blamed for it. */
function blameCrash({ started, last }: Progress, reason: string, panicked: boolean): boolean {
  // A panic inside a test is reported as its failure. Any other crash leaves the test without a result.
  const reported = started.findLast(({ status }) => status === 'failed');
  const culprit = last && !last.status ? last : panicked && reported;
  if (!culprit) return false;
  const withParents = started.filter(({ name }) => `${culprit.name}/`.startsWith(`${name}/`));
  // Under -count a name has had earlier runs, which keep their results.
  for (const test of new Map(withParents.map((each) => [each.name, each])).values()) {
    test.status = 'failed';
    test.log.unshift(reason);
  }
  return true;
}

/** Adds what one package's test binary showed, from the files of `probes/stand-ins/go-test-binary`. */
export async function readGoPackage(
  report: TestReport,
  binary: Recording,
  directory: string,
  source: SourceTree,
): Promise<void> {
  const output = binary.text('out');
  const { exitCode } = binary;
  const declared = await declarations(directory, source);
  const progress = parse(output, exitCode);
  const { last } = progress;
  const started = ownTests(progress.started, declared);
  const crash = exitCode === CRASHED ? CRASH.exec(output)?.[0] : undefined;
  const subject = `The tests of ${directory || 'the root package'}`;
  const finished = binary.has('finished') && !crash && /(PASS|FAIL)$/m.test(output);

  if (crash && started.length === 0) {
    report.unloaded.push({ file: directory, message: crash });
    return;
  }
  const reason = crash ?? `The test binary exited with ${exitCode}.`;
  if (!finished && !(exitCode && blameCrash({ started, last }, reason, Boolean(crash)))) {
    // Whatever results stand in its output, the product may have printed them.
    const during = last && !last.status ? `, during ${last.name}` : '';
    report.cutShort.push(`${subject} ended before their report did${during}.`);
    return;
  }
  if (crash?.includes('unexpected call to os.Exit(0)')) {
    report.cutShort.push(`${subject} called os.Exit(0) before their report ended.`);
  }

  const results = started.flatMap((test) => (test.status ? [resultOf(test, test.status, declared, directory)] : []));
  for (const result of results) report.tests.push(result);

  const failed = results.some(({ status }) => status === 'failed');
  if (exitCode && !failed) {
    const lastWords = fewLines(output.slice(output.lastIndexOf('\nPASS\n') + 1)) ?? '';
    report.otherFailures.push(`${subject} exited with ${exitCode}, although none failed. ${lastWords}`.trim());
  }
  const failsFast = binary.lines('start').some((argument) => /^-test\.failfast(=true)?$/.test(argument));
  if (!finished || (failsFast && failed)) {
    const ended = new Set(results.map(({ name }) => name));
    const absent = [...declared.keys(), ...started.map(({ name }) => name)].some((name) => !ended.has(name));
    // A subtest that did not start is declared nowhere, so a stop in one may always have cost others.
    report.stoppedEarly ||= absent || (last?.name.includes('/') ?? false);
  }
}
