import { isGlob } from '../globs.ts';
import { isInProductSource, isScript, looksLikeCheck, looksLikeHelper } from '../names.ts';
import { RUNNERS, type Runner } from '../runners.ts';
import { childOf, directoryOf } from '../tree.ts';
import { parseArguments, valuesOf } from './arguments.ts';
import { pathOf, type Scope } from './scope.ts';
import { followHelper, moduleFiles } from './scripts.ts';
import type { Trace } from './trace.ts';

/** Flags whose value names the product, or what is left out. */
const NOT_TESTS = `--cov --ignore --exclude --deselect --collectCoverageFrom --coverage.include -k -t -m --grep
  --test-name-pattern --test-coverage-include --findRelatedTests`.split(/\s+/);
/** Runners that take the product's files beside the tests'. */
const TAKES_SOURCES: readonly Runner[] = [RUNNERS.go, RUNNERS.cargo, RUNNERS.doctest, RUNNERS.maven, RUNNERS.gradle];

/** Records a runner, the files that its flags load and the tests that its operands name. */
export async function followRunner(trace: Trace, runner: Runner, args: readonly string[], scope: Scope): Promise<void> {
  trace.start(runner, scope.directory);
  const parsed = parseArguments(args, [...(runner.loads ?? []), ...NOT_TESTS]);
  await loadFiles(trace, valuesOf(parsed, ...(runner.loads ?? [])), scope, true);
  const operands = [...parsed.operands, ...parsed.rest].map((word) => word.replace(/::.*|:\d+$/, ''));
  const paths = operands.flatMap((word) => pathOf(word, scope.directory) ?? []);
  if (runner.role === 'lint') trace.readGlobs.push(childOf(scope.directory, '**'));
  if (runner.role !== 'tests') return;

  const doctests = args.some((word) => word.startsWith('--doctest'));
  if (doctests) trace.start(RUNNERS.doctest, scope.directory);
  if (runner.uses?.includes('python')) trace.modulePath.add(scope.directory);
  if (runner === RUNNERS.unittest) {
    // `package.module.Class.test` names a module by any of its beginnings.
    const modules = operands.flatMap((word) =>
      word.split('.').map((_, end, parts) => parts.slice(0, end + 1).join('.')),
    );
    paths.push(...modules.flatMap((name) => moduleFiles(name, 'python', scope.directory).slice(0, 1)));
  }
  if (TAKES_SOURCES.includes(runner)) return;
  for (const path of paths) {
    trace.testGlobs.push(path, childOf(path, '**'), isGlob(path) ? childOf(directoryOf(path), '**') : '');
    const isTest = !doctests && !isGlob(path) && !isInProductSource(path) && !operands.includes('related');
    if (isTest && isScript(path)) trace.mark(path, 'collected');
  }
}

/** Files that a flag such as `--require` loads. Each is a test set-up if two signs say so, and else may be the product. */
export async function loadFiles(trace: Trace, names: readonly string[], scope: Scope, byRunner = false): Promise<void> {
  const languages = ['node', 'python', 'ruby'] as const;
  const paths = names.flatMap((name) => languages.flatMap((language) => moduleFiles(name, language, scope.directory)));
  for (const path of new Set(paths)) {
    const signs = [byRunner, !isInProductSource(path), looksLikeHelper(path)].filter(Boolean);
    const isSetUp = looksLikeCheck(path) || signs.length >= 2;
    trace.mark(path, isSetUp ? 'config' : 'product');
  }
  const written = names.flatMap((name) => (name.includes('.') ? (pathOf(name, scope.directory) ?? []) : []));
  await Promise.all(written.map((path) => followHelper(trace, path, scope)));
}
