import { GITLINK, type Snapshot } from '../workspace/git/snapshot.ts';
import { changedDependencies } from './check-files/dependencies.ts';
import type { Submission } from './submission.ts';
import { fileChanges, treeReader } from './tree-reader.ts';
import type { Verifier } from './verifier.ts';

/**
 * The files of a tree that declare other dependencies than the base's, unless a `setup` installs them. Workspaces hold the
 * base's submodules, so one that moves counts in any case.
 */
export async function uninstalledIn({ settings, history }: Verifier, tree: Snapshot): Promise<string[]> {
  const changes = tree.changesFromBase();
  const submodules = changes.filter(({ after }) => after?.startsWith(GITLINK)).map(({ path }) => path);
  if (settings.setup !== undefined) return submodules;
  const declared = await changedDependencies(
    fileChanges(changes),
    treeReader(history, history.base),
    treeReader(history, tree),
  );
  return [...declared, ...submodules];
}

/** The same, for each submission that changes one of them. */
export async function uninstalledBy(
  verifier: Verifier,
  tree: Snapshot,
  submissions: readonly Submission[],
): Promise<Map<string, string[]>> {
  const files = await uninstalledIn(verifier, tree);
  const changedBy = ({ effect }: Submission): string[] =>
    files.filter((file) => effect?.changes.some(({ path }) => path === file));
  return new Map(submissions.flatMap((each) => (changedBy(each).length > 0 ? [[each.id, changedBy(each)]] : [])));
}
