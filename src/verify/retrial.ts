import type { Change } from '../workspace/git/change.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { type CheckFileChange, checkFileChanges } from './check-files/classify.ts';
import type { CheckRun } from './checks.ts';
import { fileChanges, type Submission, treeReader, type Witness } from './submission.ts';

/** One piece's change to one of a check's own files. */
export interface Touch extends CheckFileChange {
  piece: Submission;
  /** The file's entry with this change taken back. */
  undone: Change['after'];
}

/** Runs one check that passed on the result again, with some changes to its files taken back. */
export class Retrial {
  readonly #witness: Witness;
  readonly #result: Snapshot;
  readonly #command: string;

  constructor(witness: Witness, result: Snapshot, command: string) {
    this.#witness = witness;
    this.#result = result;
    this.#command = command;
  }

  /** The latest first, so that taking all of them back in turn leaves the base's check files. */
  async touches(pieces: readonly Submission[]): Promise<Touch[]> {
    const { history } = this.#witness;
    const changed = await checkFileChanges(
      this.#command,
      fileChanges(this.#result.changesFromBase()),
      treeReader(history, history.base),
      treeReader(history, this.#result),
    );
    const byPath = new Map(changed.map((change) => [change.path, change]));
    const touches = pieces.toReversed().flatMap((piece) =>
      (piece.effect?.changes ?? []).flatMap(({ path, before }) => {
        const change = byPath.get(path);
        return change ? [{ ...change, piece, undone: before }] : [];
      }),
    );
    // One at a time, since each starts a git process.
    for (const touch of touches) {
      if (touch.restored === undefined) continue;
      const mode = this.#result.entry(touch.path)?.startsWith('100755') ? '100755' : '100644';
      touch.undone = `${mode} ${await history.blobs.store(touch.restored)}`;
    }
    return touches;
  }

  async without(touches: readonly Touch[]): Promise<CheckRun> {
    const { history, checks } = this.#witness;
    const changes = new Map(touches.map(({ path, undone }) => [path, { path, after: undone }]));
    return checks.confirmed(await history.withChanges(this.#result, [...changes.values()]), this.#command);
  }

  /** A check that passes only now and then is nobody's fault. */
  async passesWithout(...touches: (readonly Touch[])[]): Promise<boolean> {
    const { state } = await this.without(touches.flat());
    return state === 'passed' || state === 'flaky';
  }

  async passesOnBaseWith(paths: readonly string[]): Promise<boolean> {
    const { history, checks } = this.#witness;
    const changes = paths.map((path) => ({ path, after: this.#result.entry(path) }));
    return (await checks.once(await history.withChanges(history.base, changes), this.#command)).state === 'passed';
  }
}
