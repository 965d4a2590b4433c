import { posix } from 'node:path';
import { memoised } from '../support/collections.ts';
import { literalPattern } from '../support/text.ts';
import { fromRoot } from './paths.ts';
import type { TestReport, TestResult } from './report.ts';
import type { EndedCheck } from './runner.ts';
import { fewLines, type Recording } from './stand-in.ts';

const STATUSES: Record<string, TestResult['status']> = { ok: 'passed', failed: 'failed', ignored: 'skipped' };

type Outcome = Pick<TestResult, 'status' | 'message'>;

/** The Rust files of the tree that went into a binary, with the target's own first. */
function sourcesOf(binary: Recording, check: EndedCheck): string[] {
  const rule = binary.text('sources');
  const words = rule.slice(rule.indexOf(': ') + 2).match(/(?:\\ |\S)+/g) ?? [];
  const paths = words.map((word) => word.replaceAll('\\ ', ' ')).filter((path) => path.endsWith('.rs'));
  // The binary runs in its package, and rustc names files from the workspace, which is that directory or one above.
  const directory = binary.lines('start')[0] ?? check.root;
  const inPackage = new Set(check.source.filesUnder(fromRoot(directory, check.root)));
  for (let workspace = directory; workspace.startsWith(check.root); workspace = posix.dirname(workspace)) {
    const files = paths.map((path) => fromRoot(posix.resolve(workspace, path), check.root));
    if (inPackage.has(files[0] ?? '')) return files.filter((file) => !file.startsWith('../'));
    if (workspace === '/') break;
  }
  return [fromRoot(directory, check.root)];
}

/** Finds where a test such as `parser::tests::reads` is declared. */
function declarationFinder(sources: string[], check: EndedCheck) {
  const [target = ''] = sources;
  const known = new Set(sources);
  const functionsIn = memoised(async (file: string) => {
    const lines = file.endsWith('.rs') ? ((await check.source.read(file)) ?? '').split('\n') : [];
    return lines.flatMap((text, index) => {
      const name = /\bfn\s+(?:r#)?(\w+)/.exec(text)?.[1];
      return name ? [{ name, line: index + 1 }] : [];
    });
  });

  function fileOfModule(modules: string[]): string {
    if (modules.length === 0) return target;
    const stem = posix.join(posix.dirname(target), ...modules);
    return [`${stem}.rs`, `${stem}/mod.rs`].find((file) => known.has(file)) ?? fileOfModule(modules.slice(0, -1));
  }

  return async (test: string): Promise<Pick<TestResult, 'file' | 'line'>> => {
    const modules = test.replaceAll('r#', '').split('::');
    const name = modules.pop();
    const linesIn = async (file: string) => (await functionsIn(file)).filter((each) => each.name === name);
    const usual = fileOfModule(modules);
    const [first, second] = await linesIn(usual);
    if (first) return second ? { file: usual } : { file: usual, line: first.line };
    // `#[path]` and `include!` put a module elsewhere. A test that a macro declares is found nowhere.
    for (const file of sources) {
      const [elsewhere] = await linesIn(file);
      const isTest = elsewhere && /#\[[\w:]*test\b/.test(await linesBefore(file, elsewhere.line, check));
      if (isTest) return { file, line: elsewhere.line };
    }
    return { file: usual };
  };
}

async function linesBefore(file: string, line: number, check: EndedCheck): Promise<string> {
  const lines = ((await check.source.read(file)) ?? '').split('\n');
  return lines.slice(Math.max(0, line - 3), line).join('\n');
}

/** What each failed test printed, as libtest repeats it at the end. */
export function failureOutputs(output: string): Map<string, string> {
  const outputs = new Map<string, string>();
  for (const section of output.split(/^---- /m)) {
    const [name = '', text = ''] = section.split(' stdout ----\n', 2);
    outputs.set(name, text.replace(/^(failures:$|note: run with `RUST_BACKTRACE|stack backtrace:).*/ms, ''));
  }
  return outputs;
}

/** Each entry of libtest's log is a status, perhaps a colon and a reason, and the test's name. */
function outcomesOf(binary: Recording): Map<string, Outcome> {
  const printed = failureOutputs(binary.text('out'));
  const outcomes = new Map<string, Outcome>();
  for (const entry of binary.text('log').split(/^(?=ok |failed[: ]|ignored[: ])/m)) {
    const [, word = '', reason = '', name = ''] = /^(\w+):?(.*) (\S+)\n$/s.exec(entry) ?? [];
    const status = STATUSES[word];
    if (!status) continue;
    const output = printed.get(name) ?? '';
    // The thread's number differs from run to run.
    const panic = output.slice(Math.max(0, output.search(/^thread '/m))).replace(/^(thread '.*?') \(\d+\)/gm, '$1');
    const message = status === 'passed' ? undefined : fewLines(`${reason}\n${panic}`);
    outcomes.set(name, { status, ...(message && { message }) });
  }
  return outcomes;
}

/** The test during which the binary died, where that can be told. */
function crashedTest(binary: Recording, missing: string[]): string | undefined {
  if (missing.length === 1) return missing[0];
  const named = /^thread '(\S+)'.* has overflowed its stack/m.exec(binary.text('err'))?.[1];
  // With one thread, libtest prints a test's name before it starts it.
  const open = /^test (\S+)(?: - should panic)? \.\.\. $/.exec(binary.text('out').split('\n').at(-1) ?? '')?.[1];
  return missing.find((name) => name === (named ?? open));
}

/** Adds what one test binary showed, from the files of `probes/stand-ins/cargo-test-binary`. */
export async function readCargoTarget(report: TestReport, binary: Recording, check: EndedCheck): Promise<void> {
  const { exitCode } = binary;
  const sources = sourcesOf(binary, check);
  const [target = ''] = sources;
  const lastWords = fewLines(
    binary
      .text('err')
      .replace(/^warning: `--logfile`.*/m, '')
      .split('\n')
      .slice(-12)
      .join('\n'),
  );

  if (!binary.has('list')) {
    const name = `${posix.basename(target, '.rs')} (harness = false)`;
    if (exitCode === 0) report.tests.push({ file: target, name, status: 'passed' });
    else report.tests.push({ file: target, name, status: 'failed', message: lastWords });
    return;
  }

  const names = binary.lines('list');
  const outcomes = outcomesOf(binary);
  const missing = names.filter((name) => !outcomes.has(name));
  const crashed = exitCode ? crashedTest(binary, missing) : undefined;
  if (crashed) {
    outcomes.set(crashed, { status: 'failed', message: lastWords ?? `The test binary exited with ${exitCode}.` });
    report.stoppedEarly ||= missing.length > 1;
  } else if (missing.length > 0 || !binary.has('log')) {
    report.cutShort.push(`The tests of ${target} ended before their report did.`);
  } else if (exitCode !== 0 && ![...outcomes.values()].some(({ status }) => status === 'failed')) {
    report.otherFailures.push(`The tests of ${target} exited with ${exitCode}, although none failed.`);
  }

  const declarationOf = declarationFinder(sources, check);
  for (const name of new Set([...names, ...outcomes.keys()])) {
    const outcome = outcomes.get(name);
    if (!outcome) continue;
    const test: TestResult = { ...(await declarationOf(name)), name, ...outcome };
    const place = new RegExp(`panicked at .*\\b${literalPattern(posix.basename(test.file))}:(\\d+)`);
    const failedAt = test.message && place.exec(test.message)?.[1];
    report.tests.push(failedAt ? { ...test, failedAt: Number(failedAt) } : test);
  }
}
