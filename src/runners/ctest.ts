import { posix } from 'node:path';
import { groupBy } from '../support/collections.ts';
import { literalPattern } from '../support/text.ts';
import { isFixture } from './fixtures.ts';
import { emptyReport, type TestReport, type TestResult } from './report.ts';
import type { EndedCheck, Runner, StartingCheck } from './runner.ts';
import { explainExit, fewLines, Recording, standInVariables } from './stand-in.ts';

const LOG = /(^|\/)Testing\/Temporary\/LastTest[^/]*\.log$/;
const ENTRY = /^(\d+)\/\d+ Testing: (.*)\n[^]*?^Output:\n-+\n([^]*?)<end of output>\nTest time = .*\n-+\n(.*)/gm;

interface Log {
  path: string;
  text: string;
}

function selection({ options: { only } }: StartingCheck): Record<string, string> {
  const names = only?.map(({ name }) => name && literalPattern(name)) ?? [];
  return names.length > 0 && names.every(Boolean) ? { FAK_CTEST_TESTS: `^(${names.join('|')})$` } : {};
}

/** LastTest.log names each test that had its turn. The two lists beside it hold nothing that a test printed. */
function reportOf(logs: Log[]): TestReport {
  const textOf = (kind: string): string =>
    logs.find(({ path }) => new RegExp(`^${kind}(_|\\.)`).test(posix.basename(path)))?.text ?? '';
  const failed = new Set(textOf('LastTestsFailed').split('\n'));
  const skipped = new Set(textOf('LastTestsDisabled').split('\n'));
  const log = textOf('LastTest');

  // A test that is repeated has several entries, of which the last counts.
  const tests = new Map<number, TestResult>();
  for (const [, number, name = '', output = '', verdict = ''] of log.matchAll(ENTRY)) {
    let status: TestResult['status'] = 'passed';
    if (skipped.has(`${number}:${name}`)) status = 'skipped';
    else if (failed.has(`${number}:${name}`) || verdict.startsWith('Test Fail')) status = 'failed';
    const message = status === 'passed' ? undefined : fewLines(output.trim().split('\n').slice(-12).join('\n'));
    tests.set(Number(number), { file: '', name, status, ...(message && { message }) });
  }
  const report = emptyReport('ctest');
  report.tests = [...tests].sort(([one], [other]) => one - other).map(([, test]) => test);
  if (log && !/^End testing: /m.test(log)) report.cutShort.push('ctest ended before its report did.');
  return report;
}

function readRun(run: Recording): TestReport {
  const report = reportOf(run.keptFiles('logs'));
  report.stoppedEarly = Boolean(run.exitCode) && run.has('stops');
  return explainExit(report, run, () => run.text('err'));
}

/** CMake's `make test` starts ctest by its full path, past the stand-in. Its logs are in the tree all the same. */
async function readTree(check: EndedCheck): Promise<TestReport[]> {
  const paths = (await check.writtenFiles()).filter((path) => LOG.test(path) && !isFixture(path));
  const builds = groupBy(paths, (path) => path.replace(LOG, ''));
  // A build inside another is one that a test made.
  const isInner = (build: string): boolean =>
    [...builds.keys()].some((outer) => outer !== build && (outer === '' || build.startsWith(`${outer}/`)));
  return [...builds]
    .filter(([build]) => !isInner(build))
    .map(([, files]) => reportOf(files.map((path) => ({ path, text: check.readWritten(path) }))))
    .filter(({ tests }) => tests.length > 0);
}

export const ctest: Runner = {
  variables: (check) => standInVariables('ctest', check, selection(check)),
  async read(check) {
    const runs = Recording.of('ctest', check);
    if (runs.length > 0) return runs.map(readRun);
    return check.source.hasFileLike(/(^|\/)CMakeLists\.txt$/) ? readTree(check) : [];
  },
};
