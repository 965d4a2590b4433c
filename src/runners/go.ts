import { posix } from 'node:path';
import { jsonObject } from '../support/json.ts';
import { literalPattern } from '../support/text.ts';
import { parentOf, readGoPackage } from './go-package.ts';
import { fromRoot } from './paths.ts';
import { emptyReport, type TestReport } from './report.ts';
import type { EndedCheck, Runner, SourceTree, StartingCheck } from './runner.ts';
import { explainExit, fewLines, Recording, standInVariables } from './stand-in.ts';

/** Patterns for the directories of the packages in question, and for the tests in them. */
function selection({ options: { only }, root }: StartingCheck): Record<string, string> {
  if (!only?.length) return {};
  const directories = only.map(({ file }) =>
    file.endsWith('.go')
      ? literalPattern(posix.join(root, posix.dirname(file)))
      : `${literalPattern(posix.resolve(root, file))}(/.*)?`,
  );
  // A subtest may need the ones before it, so its parent runs whole.
  const names = only.map(({ name }) => name && literalPattern(parentOf(name)));
  const anyOf = (patterns: unknown[]): string => `^(${[...new Set(patterns)].join('|')})$`;
  return { FAK_GO_PACKAGES: anyOf(directories), ...(names.every(Boolean) && { FAK_GO_TESTS: anyOf(names) }) };
}

/** What `go test` printed, as it reads without -json. */
function plainOutput(run: Recording): string {
  const plain = (line: string): string => {
    const event: { Output?: unknown } | undefined = jsonObject(line);
    if (!event) return `${line}\n`;
    return typeof event.Output === 'string' ? event.Output : '';
  };
  return [...run.lines('out'), ...run.lines('err')].map(plain).join('');
}

/** The errors under each `# package` line. */
function buildErrors(output: string): Map<string, string> {
  const blocks = output.matchAll(/^# (\S+?)(?:_test)?(?: \[.*\])?\n(?:# \[.*\n)?((?:(?!# |ok |FAIL|\? ).+\n){1,12})/gm);
  return new Map([...blocks].map(([, path = '', errors = '']) => [path, errors]));
}

/** Finds the directory of an import path, through the modules of the tree. */
async function packageFinder(source: SourceTree): Promise<(path: string) => string | undefined> {
  const modules: { name: string; directory: string }[] = [];
  for (const file of source.filesUnder('').filter((path) => posix.basename(path) === 'go.mod')) {
    const name = /^module\s+"?([^\s"]+)/m.exec((await source.read(file)) ?? '')?.[1];
    if (name) modules.push({ name, directory: posix.dirname(file) });
  }
  modules.sort((one, other) => other.name.length - one.name.length);
  return (path) => {
    const module = modules.find(({ name }) => `${path}/`.startsWith(`${name}/`));
    return module && posix.join(module.directory, path.slice(module.name.length)).replace(/^\.$/, '');
  };
}

async function addBuildFailures(report: TestReport, run: Recording, check: EndedCheck): Promise<void> {
  const output = plainOutput(run);
  const errors = buildErrors(output);
  const vetted = new Set(run.lines('vet'));
  const directoryOf = await packageFinder(check.source);
  const started = new Set(run.children('start').map((binary) => fromRoot(binary.lines('start')[0] ?? '', check.root)));

  const named = [...output.matchAll(/^FAIL\t(\S+) \[(?:build|setup) failed\]$/gm)].map(([, path = '']) => path);
  // For a package without tests, Go 1.19 prints only the errors.
  const unnamed = [...errors].filter(([, text]) => /\.go:\d+:\d+: (?!warning|note)/.test(text)).map(([path]) => path);

  for (const path of new Set([...named, ...unnamed].sort())) {
    const directory = directoryOf(path);
    // Its tests ran, so one of them printed this.
    if (directory !== undefined && started.has(directory)) continue;
    // A package without errors of its own imports one that has them.
    const message = fewLines(errors.get(path) ?? [...errors.values()].join('')) ?? `${path} did not compile.`;
    if (vetted.has(path)) {
      report.otherFailures.push(`go vet stopped the tests of ${path}: ${message}`);
      report.stoppedEarly = true;
    } else if (directory !== undefined) report.unloaded.push({ file: directory, message });
    else if (started.size > 0) report.otherFailures.push(message);
    else report.unloaded.push({ file: '', message });
  }
  if (started.size + report.unloaded.length + report.otherFailures.length === 0) {
    report.unloaded.push({ file: '', message: fewLines(output) ?? 'go test could not build.' });
  }
}

async function readRun(run: Recording, check: EndedCheck): Promise<TestReport> {
  const report = emptyReport('go');
  const binaries = run.children('start').map((binary) => ({ binary, directory: binary.lines('start')[0] ?? '' }));
  binaries.sort((one, other) => (one.directory < other.directory ? -1 : 1));
  for (const { binary, directory } of binaries) {
    await readGoPackage(report, binary, fromRoot(directory, check.root), check.source);
  }
  if (run.exitCode) await addBuildFailures(report, run, check);
  return explainExit(report, run, () => run.text('err'));
}

export const go: Runner = {
  variables: (check) => ({
    ...standInVariables('go', check, selection(check)),
    // A round with spoiled assertions has other sources, so it needs new binaries.
    ...((check.options.rounds ?? 1) > 1 && !check.env.FAK_MARKS && { FAK_GO_KEEP: 'yes' }),
  }),
  read: (check) => Promise.all(Recording.of('go', check).map((run) => readRun(run, check))),
};
