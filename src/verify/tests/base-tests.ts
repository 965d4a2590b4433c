import { posix } from 'node:path';
import type { TestOptions } from '../../runners/report.ts';
import { splitRecords } from '../../workspace/file-names.ts';
import { tryGit } from '../../workspace/git/git.ts';
import type { History } from '../../workspace/git/history.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import { type CheckFileEdits, editsAndAddedTests, pathsOf, resultWithout } from '../check-file-edits.ts';
import { isTestFile } from '../check-files/names.ts';
import type { CheckResult } from '../check-result.ts';
import type { Verifier } from '../verifier.ts';
import { filesOf, liesIn, type Test, TestOutcomes } from './outcomes.ts';

/** Runners that give each test file, or for Go each package, a process of its own. */
const ISOLATING = ['node:test', 'Vitest', 'Jest', 'cargo', 'go'];

export const isolatesFiles = ({ report }: TestOutcomes): boolean =>
  report !== undefined && report.runners.every((runner) => ISOLATING.includes(runner));

/** The base's own tests, run on the result's product. */
export interface BaseTests {
  tests: TestOutcomes;
  /** Whether the tests of this file were run. The others cannot differ from those of the result itself. */
  includes(file: string): boolean;
}

/** Whether one test file names another, and so may take values or helpers from it. */
async function isImportedByTests(
  { repository, base }: History,
  paths: readonly string[],
  testFiles: ReadonlySet<string>,
): Promise<boolean> {
  if (paths.length === 0) return false;
  const input = paths.map((path) => posix.parse(path).name).join('\n');
  const { stdout } = await tryGit(repository, ['grep', '-I', '-l', '-z', '-w', '-F', '-f', '-', base.commit], {
    input,
  });
  const naming = splitRecords(stdout).map((record) => record.slice(base.commit.length + 1));
  return naming.some((file) => !paths.includes(file) && (testFiles.has(file) || isTestFile(file)));
}

/** The test files that the work's changes to check files can bear on. Undefined if that may be any. */
async function filesInReach(
  history: History,
  base: TestOutcomes,
  { edits, addedTests }: CheckFileEdits,
): Promise<TestOptions['only']> {
  // In one process, any test file can patch what the others test.
  if (!isolatesFiles(base)) return undefined;
  const testFiles = base.files();
  if (!pathsOf(edits).every((path) => testFiles.has(path))) return undefined;
  if (await isImportedByTests(history, pathsOf(edits), testFiles)) return undefined;
  const isGo = base.report?.runners.includes('go');
  // A new file among the tests may be a snapshot or a fixture of any test that failed.
  const failing = [...base.with('failed'), ...base.unloaded];
  const changed = pathsOf([...edits, ...addedTests]).map((path) => ({ file: isGo ? posix.dirname(path) : path }));
  return filesOf([...changed, ...failing]);
}

/** Undefined when the work changes no check file, so that the result's tests are the base's. */
export async function runBaseTests(
  { checks, history }: Verifier,
  tree: Snapshot,
  command: string,
  base: CheckResult,
  changed: CheckFileEdits,
): Promise<BaseTests | undefined> {
  const undone = editsAndAddedTests(changed);
  if (undone.length === 0) return undefined;
  const only = await filesInReach(history, base.tests, changed);
  const includes = (file: string): boolean => only?.some((chosen) => liesIn(file, chosen.file)) ?? true;
  // Where all that is in reach is new files, the base has no test to run.
  const added = new Set(pathsOf(changed.addedTests).filter((path) => !history.base.has(path)));
  if (only?.every(({ file }) => added.has(file))) return { tests: new TestOutcomes([]), includes };
  const variant = await resultWithout(history, tree, undone);
  // Work that changes only check files has the base's product.
  if (variant.tree === history.base.tree) return { tests: base.tests, includes };
  const isNewFailure = (test: Test): boolean => base.tests.status(test) !== 'failed';
  return { tests: await checks.confirmedTests(variant, command, only, isNewFailure), includes };
}
