import { posix } from 'node:path';
import { printable } from '../support/text.ts';
import { failureOutputs, readCargoTarget } from './cargo-target.ts';
import { fromRoot } from './paths.ts';
import { emptyReport, type TestReport, type TestResult } from './report.ts';
import type { EndedCheck, Runner, StartingCheck } from './runner.ts';
import { explainExit, fewLines, Recording, standInVariables } from './stand-in.ts';

const DOCTEST = /^test ((.+?) - (.*?) ?\(line (\d+)\))(?: - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)/gm;
const STATUSES: Record<string, TestResult['status']> = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' };

/** A whole file cannot be asked for by the names of its tests, so the binaries that are built from it run whole. */
function selection({ options: { only = [] } }: StartingCheck): Record<string, string> {
  if (only.length === 0) return {};
  const names = only.map(({ name }) => name);
  const files = only.map(({ file }) => file);
  const areRustFiles = files.every((file) => /(^|\/)[\w-]+\.rs$/.test(file));
  const areIntegrationTests = files.every((file) => /(^|\/)tests\//.test(file) && !/(^|\/)src\//.test(file));
  const hasNoDoctests =
    names.every((name) => name && !name.endsWith('(doctest)')) || (areRustFiles && areIntegrationTests);
  return {
    ...(names.every(Boolean) && { FAK_CARGO_TESTS: names.join('\n') }),
    ...(areRustFiles && { FAK_CARGO_FILES: [...new Set(files.map((file) => posix.basename(file)))].join('\n') }),
    ...(hasNoDoctests && { FAK_CARGO_NO_DOCTESTS: 'yes' }),
  };
}

function addDoctests(report: TestReport, rustdoc: Recording, root: string): void {
  const [directory = root] = rustdoc.lines('doctests');
  const output = printable(rustdoc.text('out'));
  const messages = failureOutputs(output);
  // What a failed doctest printed stands between `failures:` and the summary.
  const results = output.replace(/^failures:$.*?^test result: /gms, '');
  const tests = [...results.matchAll(DOCTEST)].map(([, title = '', path = '', item, line, word = '']): TestResult => {
    const file = fromRoot(posix.resolve(directory, path), root);
    const message = fewLines(messages.get(title) ?? '');
    const name = `${item} (doctest)`.trim();
    return { file, name, status: STATUSES[word] ?? 'failed', line: Number(line), ...(message && { message }) };
  });
  tests.sort((one, other) =>
    one.file === other.file ? Number(one.line) - Number(other.line) : one.file < other.file ? -1 : 1,
  );
  for (const test of tests) report.tests.push(test);
  if (rustdoc.exitCode !== 0 && !tests.some(({ status }) => status === 'failed')) {
    report.otherFailures.push('rustdoc failed, although no doctest did.');
  }
}

/** The tests of a target that is made of several files lie anywhere in its directory. */
function extentOf(target: string): string {
  return /(^|\/)(lib|main|mod)\.rs$/.test(target) ? posix.dirname(target).replace(/^\.$/, '') : target;
}

function addBuildFailures(report: TestReport, run: Recording, root: string): void {
  const output = printable(run.text('err'));
  const errors = output.split(/^(?=error|warning)/m).filter((block) => block.startsWith('error'));
  const messageFor = (extent: string): string => {
    const own = errors.find((block) => block.includes(posix.basename(extent)));
    return fewLines(own ?? errors[0] ?? output) ?? 'It did not compile.';
  };
  const extents = new Set(run.lines('uncompiled').map((target) => extentOf(fromRoot(target, root))));
  const nothingRan = Boolean(run.exitCode) && run.children('sources').length + run.children('doctests').length === 0;
  if (nothingRan && (run.has('unbuilt') || extents.size === 0)) {
    report.unloaded.push({ file: '', message: messageFor('') });
  } else {
    for (const file of [...extents].sort()) report.unloaded.push({ file, message: messageFor(file) });
    report.stoppedEarly ||= nothingRan;
  }
}

async function readRun(run: Recording, check: EndedCheck): Promise<TestReport> {
  const report = emptyReport('cargo');
  const byText = (extension: string) => (one: Recording, other: Recording) =>
    one.text(extension) < other.text(extension) ? -1 : 1;
  for (const binary of run.children('start').sort(byText('sources'))) await readCargoTarget(report, binary, check);
  for (const rustdoc of run.children('doctests').sort(byText('doctests'))) addDoctests(report, rustdoc, check.root);
  addBuildFailures(report, run, check.root);
  // Cargo does not say which targets it left out after the first that failed.
  const stoppedAtFailure = run.exitCode && report.unloaded.length === 0 && !run.has('goes-on');
  if (stoppedAtFailure) report.stoppedEarly = true;
  return explainExit(report, run, () => /^error.*/ms.exec(printable(run.text('err')))?.[0] ?? '');
}

export const cargo: Runner = {
  variables: (check) => standInVariables('cargo', check, selection(check)),
  read: (check) => Promise.all(Recording.of('cargo', check).map((run) => readRun(run, check))),
};
