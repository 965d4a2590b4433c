import type { Change } from '../workspace/git/change.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { type CheckFileChange, checkFileChanges } from './check-files/classify.ts';
import type { CheckResult } from './checks.ts';
import type { Submission } from './submission.ts';
import { fileChanges, treeReader } from './tree-reader.ts';
import type { Verifier } from './verifier.ts';

/** One submission's change to one of a check's own files. */
export interface CheckFileEdit extends CheckFileChange {
  submission: Submission;
  /** The file's entry with this change taken back. */
  undone: Change['after'];
}

/** Runs one check that passed on the result again, with some changes to its files taken back. */
export class EditReverter {
  readonly #verifier: Verifier;
  readonly #result: Snapshot;
  readonly #command: string;

  constructor(verifier: Verifier, result: Snapshot, command: string) {
    this.#verifier = verifier;
    this.#result = result;
    this.#command = command;
  }

  /** The latest first, so that taking all of them back in turn leaves the base's check files. */
  async edits(submissions: readonly Submission[]): Promise<CheckFileEdit[]> {
    const { history } = this.#verifier;
    const changed = await checkFileChanges(
      this.#command,
      fileChanges(this.#result.changesFromBase()),
      treeReader(history, history.base),
      treeReader(history, this.#result),
    );
    const byPath = new Map(changed.map((change) => [change.path, change]));
    const edits = submissions.toReversed().flatMap((submission) =>
      (submission.effect?.changes ?? []).flatMap(({ path, before }) => {
        const change = byPath.get(path);
        return change ? [{ ...change, submission, undone: before }] : [];
      }),
    );
    // One at a time, since each starts a git process.
    for (const edit of edits) {
      if (edit.restored === undefined) continue;
      const mode = this.#result.entry(edit.path)?.startsWith('100755') ? '100755' : '100644';
      edit.undone = `${mode} ${await history.blobs.store(edit.restored)}`;
    }
    return edits;
  }

  async without(edits: readonly CheckFileEdit[]): Promise<CheckResult> {
    const { history, checks } = this.#verifier;
    const changes = new Map(edits.map(({ path, undone }) => [path, { path, after: undone }]));
    return checks.confirmed(await history.withChanges(this.#result, [...changes.values()]), this.#command);
  }

  /** A check that passes only now and then is nobody's fault. */
  async passesWithout(...edits: (readonly CheckFileEdit[])[]): Promise<boolean> {
    const { state } = await this.without(edits.flat());
    return state === 'passed' || state === 'flaky';
  }

  async passesOnBaseWith(paths: readonly string[]): Promise<boolean> {
    const { history, checks } = this.#verifier;
    const changes = paths.map((path) => ({ path, after: this.#result.entry(path) }));
    return (await checks.once(await history.withChanges(history.base, changes), this.#command)).state === 'passed';
  }
}
