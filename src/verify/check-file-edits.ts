import type { Change } from '../workspace/git/change.ts';
import type { History } from '../workspace/git/history.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { type CheckFileChange, checkFileChanges } from './check-files/classify.ts';
import type { Submission } from './submission.ts';
import { fileChanges, treeReader } from './tree-reader.ts';
import type { Verifier } from './verifier.ts';

/** One submission's change to one of a check's own files. */
export interface CheckFileEdit extends CheckFileChange {
  submission: Submission;
  /** The file's entry with this change taken back. */
  undone: Change['after'];
}

/** The changes to one check's files, by kind. Each list has the latest first, so that undoing them in turn gives the base's. */
export interface CheckFileEdits {
  edits: CheckFileEdit[];
  addedTests: CheckFileEdit[];
  /** Scripts that it or `setup` executes and that may be the product, but for those that the user named. */
  scripts: CheckFileEdit[];
}

export const pathsOf = (edits: readonly CheckFileEdit[]): string[] => [...new Set(edits.map(({ path }) => path))];

/** What tells the result's tests from the base's. */
export const editsAndAddedTests = ({ edits, addedTests }: CheckFileEdits): CheckFileEdit[] => [...edits, ...addedTests];

export const authorsOf = (edits: readonly CheckFileEdit[]): Submission[] => [
  ...new Set(edits.map(({ submission }) => submission)),
];

export const isAllowed = ({ submission, path }: CheckFileEdit): boolean =>
  submission.mayEditChecks || Boolean(submission.acceptedEdits?.has(path));

async function entryWith({ blobs }: History, like: Change['after'], content: string): Promise<string> {
  return `${like?.startsWith('100755') ? '100755' : '100644'} ${await blobs.store(content)}`;
}

async function editsTo(
  history: History,
  submissions: readonly Submission[],
  result: Snapshot,
  command: string,
  testsAreRead: boolean,
): Promise<CheckFileEdit[]> {
  const changes = fileChanges(result.changesFromBase());
  const changed = await checkFileChanges(
    command,
    changes,
    treeReader(history, history.base),
    treeReader(history, result),
    { testsAreRead },
  );
  if (changed.length === 0) return [];
  const byPath = new Map(changed.map((change) => [change.path, change]));
  const edits = submissions.toReversed().flatMap((submission) =>
    (submission.effect?.changes ?? []).flatMap(({ path, before }) => {
      const change = byPath.get(path);
      return change ? [{ ...change, submission, undone: before }] : [];
    }),
  );
  // One at a time, since each starts a git process.
  for (const edit of edits) {
    if (edit.restored !== undefined) edit.undone = await entryWith(history, result.entry(edit.path), edit.restored);
  }
  return edits;
}

export async function findEdits(
  { history, settings: { setup }, productPaths }: Verifier,
  submissions: readonly Submission[],
  result: Snapshot,
  check: { command: string; testsAreRead: boolean },
): Promise<CheckFileEdits> {
  const [all, ofSetup] = await Promise.all([
    editsTo(history, submissions, result, check.command, check.testsAreRead),
    setup === undefined ? [] : editsTo(history, submissions, result, setup, true),
  ]);
  // What `setup` executes may be the product's build, and may also write files that the runner obeys.
  const builds = ofSetup.filter(({ kind, path }) => kind !== 'added_test' && !all.some((edit) => edit.path === path));
  const executed = [...all.filter(({ kind }) => kind === 'product_script'), ...builds];
  return {
    edits: all.filter(({ kind, path, unlessNamed }) => kind === 'edit' && !(unlessNamed && productPaths.has(path))),
    addedTests: all.filter(({ kind }) => kind === 'added_test'),
    scripts: executed.filter(({ path }) => !productPaths.has(path)),
  };
}

/** The result with these changes taken back. */
export function resultWithout(history: History, result: Snapshot, edits: readonly CheckFileEdit[]): Promise<Snapshot> {
  const changes = new Map(edits.map(({ path, undone }) => [path, { path, after: undone }]));
  return history.withChanges(
    result,
    [...changes.values()].sort((a, b) => (a.path < b.path ? -1 : 1)),
  );
}

/** The base's product, or another, with these changes to the check's files. */
export async function baseWith(
  history: History,
  result: Snapshot,
  edits: readonly CheckFileChange[],
  product: Snapshot = history.base,
): Promise<Snapshot> {
  const changes: Change[] = [];
  for (const { path, onBase, restored } of new Map(edits.map((edit) => [edit.path, edit])).values()) {
    const after = result.entry(path);
    if (onBase !== undefined) changes.push({ path, after: await entryWith(history, after, onBase) });
    // Taking a file that also holds the product whole would bring the change itself along.
    else if (restored === undefined) changes.push({ path, after });
  }
  return history.withChanges(product, changes);
}
