import { listed } from '../../support/text.ts';
import { changedDependencies, manifestAt } from '../../verify/check-files/dependencies.ts';
import { fileChanges, treeReader } from '../../verify/tree-reader.ts';
import { Blobs } from '../../workspace/git/blobs.ts';
import { changesBetween } from '../../workspace/git/diff.ts';
import type { Repository } from '../../workspace/git/git.ts';
import { Snapshot } from '../../workspace/git/snapshot.ts';
import type { Range } from '../../workspace/result/replay.ts';

/** The checks ran on an install of their own. The user's is as it was, so their next test run may fail. */
export async function installNotice(repository: Repository, { from, to }: Range): Promise<string[]> {
  const manifests = (await changesBetween(repository, from, to)).filter(({ path }) => manifestAt(path));
  if (manifests.length === 0) return [];
  const blobs = new Blobs(repository);
  const filesOf = async (commit: string) =>
    treeReader({ blobs }, await Snapshot.read(repository, { commit, tree: commit }));
  const files = await changedDependencies(fileChanges(manifests), await filesOf(from), await filesOf(to));
  return files.length > 0 ? [`It changes the dependencies in ${listed(files)}, so install them in your checkout.`] : [];
}
