import type { EffectCommit, History } from '../workspace/git/history.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import type { Finding } from './records.ts';

/** One change to be judged. In a run, it is an assignment's work that nothing has rejected so far. */
export interface Submission {
  id: string;
  /** Absent if it only reports findings. */
  effect?: EffectCommit;
  /** The ids of the submissions whose work it starts from. */
  ancestors: ReadonlySet<string>;
  /** Paths that must be in the result. */
  artifacts: readonly string[];
  mayEditChecks: boolean;
  /** Files whose edits the user has accepted as they are. */
  acceptedEdits?: ReadonlySet<string>;
  /** A check that only the lead asks for may send it back. */
  heedsLead?: boolean;
  findings: { sound: Finding[]; unsound: Finding[]; read: string[] };
}

/** A change that is judged by itself, and reports nothing. */
export function soleSubmission(id: string, effect: EffectCommit, mayEditChecks: boolean): Submission {
  const findings = { sound: [], unsound: [], read: [] };
  return { id, effect, ancestors: new Set(), artifacts: [], mayEditChecks, findings };
}

export function compose(history: History, submissions: readonly Submission[]): Promise<Snapshot> {
  return history.compose(submissions.flatMap(({ effect }) => effect ?? []));
}

/** A submission, with only those that it starts from. */
export function withAncestors(submission: Submission, all: readonly Submission[]): Submission[] {
  return all.filter((other) => other === submission || submission.ancestors.has(other.id));
}

/** All but this submission and those that start from it. */
export function without(all: readonly Submission[], left: Submission): Submission[] {
  return all.filter((other) => other !== left && !other.ancestors.has(left.id));
}

/** A link counts only if it leads to something in the tree. */
export async function missingArtifacts(
  { blobs }: History,
  artifacts: readonly string[],
  tree: Snapshot,
): Promise<string[]> {
  const isThere = async (path: string): Promise<boolean> => (await blobs.follow(tree, path)) !== undefined;
  const found = await Promise.all(
    artifacts.map(async (path) => (await isThere(path.normalize('NFC'))) || isThere(path.normalize('NFD'))),
  );
  return artifacts.filter((_, at) => !found[at]);
}
