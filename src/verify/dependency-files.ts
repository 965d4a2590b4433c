import type { CheckRun } from '../jobs/job.ts';
import type { Change } from '../workspace/git/change.ts';
import type { History } from '../workspace/git/history.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { changedDependencies } from './check-files/dependencies.ts';
import { fileChanges, treeReader } from './tree-reader.ts';

/** The manifests and lock files in which a tree declares other dependencies than the base. */
export function dependencyFiles(history: History, tree: Snapshot): Promise<string[]> {
  const changes = fileChanges(tree.changesFromBase());
  return changedDependencies(changes, treeReader(history, history.base), treeReader(history, tree));
}

/** How Node, its bundlers and Python say that they cannot find a package. The group is its name. */
export const NOT_FOUND =
  /(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)|No module named) ['"]?((?:@[\w.-]+\/)?\w[\w-]*(?:\.js)?)/g;

/** If a run on the base's product failed for want of something to load, the tree's changes to its dependencies. */
export async function lackedPackages(
  history: History,
  tree: Snapshot,
  { state, reports }: CheckRun,
): Promise<Change[]> {
  const [report] = reports;
  const messages = report?.tests.map(({ message }) => message).join('\n') ?? '';
  const didNotLoad = report ? report.unloaded.length > 0 || messages.search(NOT_FOUND) >= 0 : state === 'failed';
  const files = didNotLoad ? await dependencyFiles(history, tree) : [];
  return tree.changesFromBase().filter(({ path }) => files.includes(path));
}
