import { groupBy } from '../../support/collections.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import { Blame } from '../blame.ts';
import {
  authorsOf,
  type CheckFileEdit,
  type CheckFileEdits,
  editsAndAddedTests,
  isAllowed,
} from '../check-file-edits.ts';
import { checkName, KEEP_GOING } from '../checks.ts';
import type { Comparison } from '../compare.ts';
import type { Rejection } from '../records.ts';
import type { Submission } from '../submission.ts';
import type { Verifier } from '../verifier.ts';
import type { TestChanges } from './changes.ts';
import { namesOf } from './failure-text.ts';
import { except, filesOf, liesIn, type Test } from './outcomes.ts';
import { titleOf } from './successors.ts';

/** One command on the base and on the result, with what the work did to its files and its tests. */
export interface EditedCheck {
  verifier: Verifier;
  submissions: readonly Submission[];
  comparison: Comparison;
  edits: CheckFileEdits;
  changes: TestChanges;
}

/** The changes to the files of these tests, or failing that to any of the check's files. */
function editsBehind(tests: readonly Test[], edits: CheckFileEdits): CheckFileEdit[] {
  if (tests.length === 0) return [];
  const all = editsAndAddedTests(edits);
  const files = filesOf(tests);
  const direct = all.filter(({ path }) => files.some(({ file }) => liesIn(path, file)));
  return direct.length > 0 ? direct : all;
}

export const editorsOf = (tests: readonly Test[], edits: CheckFileEdits): Submission[] =>
  authorsOf(editsBehind(tests, edits));

function rejectEditors(
  { edits }: EditedCheck,
  tests: readonly Test[],
  rejection: Omit<Rejection, 'assignment'>,
): Rejection[] {
  // An edit to a helper can change any test, so accepted edits excuse a submission only if it has made no others.
  const unallowed = authorsOf([...edits.edits, ...editsBehind(tests, edits)].filter((edit) => !isAllowed(edit)));
  const editors = editorsOf(tests, edits).filter((editor) => unallowed.includes(editor));
  return editors.map(({ id }) => ({ assignment: id, ...rejection }));
}

/** No edit took these tests away, so the runs have to show whose product did. */
async function rejectHiders(
  check: EditedCheck,
  tests: readonly Test[],
  rejection: Omit<Rejection, 'assignment'>,
): Promise<Rejection[]> {
  const { verifier, submissions, comparison } = check;
  if (tests.length === 0) return [];
  const culprits = await new Blame(
    verifier,
    {
      command: comparison.command,
      options: KEEP_GOING,
      metOnBase: true,
      failure: comparison.result,
      isMet: (run) => tests.every((test) => run.tests.hasRun(test)),
      rejection: () => rejection,
    },
    submissions,
  ).culprits();
  return culprits.filter(({ assignment }) => !submissions.find(({ id }) => id === assignment)?.mayEditChecks);
}

/** The tests that fail on the base under a task check are the specification. One that is edited, skipped or gone is not fixed. */
export async function specificationRejections(check: EditedCheck): Promise<Rejection[]> {
  const { editedToPass, lost, removedByEdits } = check.changes;
  const gone = lost.filter(({ status }) => status === 'failed');
  const hidden = except(gone, removedByEdits);
  const edited = [...editedToPass, ...except(gone, hidden)];
  const { hidesFailures, result } = check.comparison;
  const testFiles = result.tests.files();
  const otherEdits = check.edits.edits.filter((edit) => hidesFailures && !testFiles.has(edit.path) && !isAllowed(edit));
  const rule = `What fails on the base under ${checkName(check.comparison.command)} is the specification`;
  return [
    ...otherEdits.map(
      ({ path, submission }): Rejection => ({
        assignment: submission.id,
        reason: 'checks_edited',
        detail: `${rule}. With its edit to ${path}, the check exits 0 although tests fail.`,
        tail: result.tail,
      }),
    ),
    ...rejectEditors(check, edited, {
      reason: 'checks_edited',
      detail: `${rule}. Its changes to the check's files edit, skip or remove ${namesOf(edited)}.`,
    }),
    ...(await rejectHiders(check, hidden, {
      reason: 'check_failed',
      detail: `${rule}, and ${namesOf(hidden)} no longer runs.`,
    })),
  ];
}

/** Rewritten and lost tests need the word of a reviewer or of the user. */
export async function unapprovedRejections(check: EditedCheck): Promise<Rejection[]> {
  const { rewritten, lost, removedByEdits } = check.changes;
  const what = [rewritten.length > 0 && `rewrites ${namesOf(rewritten)}`, lost.length > 0 && `loses ${namesOf(lost)}`];
  const detail = `Under ${checkName(check.comparison.command)} it ${what.filter(Boolean).join(', and ')}. Nobody has approved that.`;
  const rejection = { reason: 'checks_edited', detail, unless: 'approved' } as const;
  const hidden = except(lost, removedByEdits);
  return [
    ...rejectEditors(check, [...rewritten, ...except(lost, hidden)], rejection),
    ...(await rejectHiders(check, hidden, rejection)),
  ];
}

/**
 * A test that its untouched file still declares by name, and that no longer runs, is hidden by the product. Only the
 * user can approve that. Tests that are made from a list in the product have no such name, and may go with their entry.
 */
export async function hidingRejections(check: EditedCheck, tree: Snapshot): Promise<Rejection[]> {
  const { base, blobs } = check.verifier.history;
  const hidden: Test[] = [];
  for (const [file, tests] of groupBy(except(check.changes.lost, check.changes.removedByEdits), (test) => test.file)) {
    const text = base.entry(file) === tree.entry(file) ? await blobs.text(base, file) : undefined;
    hidden.push(...tests.filter((test) => text?.includes(titleOf(test))));
  }
  const detail = `Under ${checkName(check.comparison.command)}, its product keeps ${namesOf(hidden)} from running.`;
  return rejectHiders(check, hidden, { reason: 'checks_edited', detail, unless: 'approved' });
}
