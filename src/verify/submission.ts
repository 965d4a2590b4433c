import { type AssignmentState, ancestorAttempts } from '../journal/assignment-state.ts';
import { type AssignmentRecord, type Attempt, type RunState } from '../journal/state.ts';
import type { EffectCommit, History } from '../workspace/git/history.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { commitMessage } from '../workspace/result/commit-message.ts';
import type { FileChange, TreeReader } from './check-files/classify.ts';
import type { Checks } from './checks.ts';
import type { Rejection } from './records.ts';

export interface Witness {
  state: RunState;
  history: History;
  checks: Checks;
}

/** An assignment's work, read back and not rejected so far. */
export interface Submission {
  id: string;
  work: AssignmentRecord;
  attempt: Attempt;
  effect?: EffectCommit;
  /** The pieces whose work it starts from. */
  foundations: Set<string>;
}

export function effectOf(state: RunState, { assignment, effect }: Attempt): EffectCommit | undefined {
  const spec = state.assignments.get(assignment)?.spec;
  if (!effect || !spec?.write.length) return undefined;
  return { ...effect, message: commitMessage(spec, state.launch.run_id) };
}

export function submissionsOf(state: RunState, all: readonly AssignmentState[]): Submission[] {
  return all.flatMap((situation) => {
    if (situation.kind !== 'submitted') return [];
    const { work, attempt } = situation;
    const earlier = new Set([...ancestorAttempts(state, attempt.parents)].map(({ assignment }) => assignment));
    return [{ id: work.spec.id, work, attempt, effect: effectOf(state, attempt), foundations: earlier }];
  });
}

export function compose(history: History, pieces: readonly Submission[]): Promise<Snapshot> {
  return history.compose(pieces.flatMap(({ effect }) => effect ?? []));
}

/** A piece with no other than those that it cannot do without. */
export function alone(piece: Submission, pieces: readonly Submission[]): Submission[] {
  return pieces.filter((other) => other === piece || piece.foundations.has(other.id));
}

export function without(pieces: readonly Submission[], left: Submission): Submission[] {
  return pieces.filter((piece) => piece !== left && !piece.foundations.has(left.id));
}

export function treeReader({ blobs }: History, snapshot: Snapshot): TreeReader {
  return {
    read: (path) => blobs.text(snapshot, path),
    list: async (directory) => snapshot.children(directory).map((path) => path.slice(path.lastIndexOf('/') + 1)),
  };
}

export function fileChanges(changes: EffectCommit['changes']): FileChange[] {
  return changes.map(({ path, before, after }) => ({
    path,
    status: !before ? 'added' : after ? 'modified' : 'deleted',
  }));
}

export function withAttempts(
  rejections: readonly Rejection[],
  pieces: readonly Submission[],
): (Rejection & { attempt: number })[] {
  return rejections.map((each) => ({
    ...each,
    attempt: pieces.find(({ id }) => id === each.assignment)?.attempt.attempt ?? 0,
  }));
}
