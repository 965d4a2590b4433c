import { groupBy } from '../../support/collections.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import { baseWith, type CheckFileEdit, editsAndAddedTests, findEdits, resultWithout } from '../check-file-edits.ts';
import { checkFileChanges } from '../check-files/classify.ts';
import { soleSubmission } from '../submission.ts';
import { linesOfTests } from '../tests/changed-lines.ts';
import { type Test, type TestOutcomes, testName } from '../tests/outcomes.ts';
import { fileChanges, treeReader } from '../tree-reader.ts';
import type { Verifier } from '../verifier.ts';
import { inventionsOf, unknownTo } from './own-names.ts';

/** One of several changes that were made for the same task, on the same base. */
export interface Candidate {
  tree: Snapshot;
  /** The names of its proving tests, by the check that runs them. */
  proving: ReadonlyMap<string, readonly string[]>;
}

/** What one test said of one product. `unfit`: it needs names that only its own author knew, or gave two answers. */
export interface TestTrial {
  test: Test;
  outcome: 'passed' | 'failed' | 'unfit';
  /** Its code, without its name. Empty if that cannot be found. */
  body: string;
}

export interface Trial {
  /** A test that did not load or was skipped is not among them. */
  tests: TestTrial[];
  /** The product ended the suite, so a test that is absent has failed. */
  cutShort: boolean;
}

const FUNCTION_NAME = /\b(def|func|fn|void)\s+\w+/;
const TITLE = /^([^\n"'`]*)(["'`])(?:\\.|(?!\2).)*\2/;
const COMMENT = /(^|\s)(\/\/|#\s).*$/gm;

function withoutName(code: string): string {
  const unnamed = FUNCTION_NAME.test(code) ? code.replace(FUNCTION_NAME, '$1') : code.replace(TITLE, '$1');
  return unnamed.replace(COMMENT, '').replace(/\s+/g, ' ').trim();
}

async function testEditsOf(verifier: Verifier, { tree }: Candidate, command: string): Promise<CheckFileEdit[]> {
  const effect = { commit: tree.commit, changes: tree.changesFromBase(), message: '', date: 0 };
  const submission = soleSubmission(tree.commit, effect, true);
  return verifier.checks.once(`test edits ${tree.commit} ${command}`, async () => {
    return editsAndAddedTests(await findEdits(verifier, [submission], tree, { command, testsAreRead: true }));
  });
}

/** A product with the tests of `author`. Of a file that holds both, as Rust's do, it gets the tests alone. */
async function withTestsOf(
  verifier: Verifier,
  author: Candidate,
  product: Snapshot,
  command: string,
): Promise<Snapshot> {
  const { history } = verifier;
  const edits = await testEditsOf(verifier, author, command);
  const isMixed = ({ restored, onBase }: CheckFileEdit): boolean => restored !== undefined || onBase !== undefined;
  const mixed = edits
    .filter(isMixed)
    .map(({ path }) => ({ path, before: product.entry(path), after: author.tree.entry(path) }));
  const readers = [treeReader(history, product), treeReader(history, author.tree)] as const;
  const parts = await checkFileChanges(command, fileChanges(mixed), ...readers, { testsAreRead: true });
  return baseWith(history, author.tree, [...edits.filter((edit) => !isMixed(edit)), ...parts], product);
}

async function productOf(verifier: Verifier, candidate: Candidate, command: string): Promise<Snapshot> {
  return resultWithout(verifier.history, candidate.tree, await testEditsOf(verifier, candidate, command));
}

async function changedTexts({ history }: Verifier, product: Snapshot): Promise<Map<string, string>> {
  const read = product.changesFromBase().map(async ({ path }) => [path, await history.blobs.text(product, path)]);
  return new Map((await Promise.all(read)).flatMap(([path, text]) => (path && text ? [[path, text]] : [])));
}

/** Runs the tests of these names, and once more if one fails. */
function runTests(
  { checks }: Verifier,
  tree: Snapshot,
  command: string,
  names: ReadonlySet<string>,
): Promise<TestOutcomes> {
  const changed = tree.changesFromBase().map(({ path }) => path);
  const files = [...new Set([...names].map((name) => changed.find((path) => name.startsWith(`${path}: `))))];
  const only = files.every((file) => file !== undefined) ? files.map((file) => ({ file })) : undefined;
  return checks.confirmedTests(tree, command, only, (test) => names.has(testName(test)));
}

/** The code of each of one file's tests, without its name. */
function bodiesIn(text: string, tests: readonly Test[]): Map<Test, string> {
  const lines = text.split('\n');
  const ranges = [...linesOfTests(text, tests, { onlyBody: true })];
  return new Map(
    ranges.map(([test, [start, end]]) => [test, start > 0 ? withoutName(lines.slice(start - 1, end).join('\n')) : '']),
  );
}

/** Runs the proving tests of `author` under one check on the product of `other`. Both are code that nobody trusts. */
export async function tryTests(
  verifier: Verifier,
  { author, other, command, task }: { author: Candidate; other: Candidate; command: string; task: string },
): Promise<Trial> {
  const { history } = verifier;
  const names = new Set(author.proving.get(command));
  const product = await productOf(verifier, other, command);
  const tree = await withTestsOf(verifier, author, product, command);
  const outcomes = await runTests(verifier, tree, command, names);
  const ran = outcomes.ran().filter((test) => names.has(testName(test)));
  const hasFailures = ran.some(({ status }) => status === 'failed');
  const authorsCode = hasFailures
    ? await changedTexts(verifier, await productOf(verifier, author, command))
    : new Map();
  const neighbours = groupBy(outcomes.all(), ({ file }) => file);

  const read: { test: Test; body: string; invented: string[] }[] = [];
  for (const [file, tests] of groupBy(ran, (test) => test.file)) {
    const text = (await history.blobs.text(tree, file)) ?? '';
    const bodies = bodiesIn(text, neighbours.get(file) ?? []);
    const inventedFor = inventionsOf(authorsCode, text);
    for (const test of tests) {
      const body = bodies.get(test) ?? '';
      read.push({ test, body, invented: test.status === 'failed' ? inventedFor(body, test.message ?? '') : [] });
    }
  }
  const allInvented = new Set(read.flatMap(({ invented }) => invented));
  const unknown = await unknownTo(history, product, task, [...allInvented]);
  const tests = read.map(({ test, body, invented }): TestTrial => {
    if (test.status === 'passed') return { test, body, outcome: 'passed' };
    const isUnfit = test.status === 'flaky' || invented.some((each) => unknown.has(each));
    return { test, body, outcome: isUnfit ? 'unfit' : 'failed' };
  });
  return { tests, cutShort: Boolean(outcomes.report?.cutShort.length) };
}
