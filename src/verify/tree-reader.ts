import type { Change } from '../workspace/git/change.ts';
import type { History } from '../workspace/git/history.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import type { FileChange, TreeReader } from './check-files/classify.ts';

export function treeReader({ blobs }: Pick<History, 'blobs'>, snapshot: Snapshot): TreeReader {
  return {
    read: (path) => blobs.text(snapshot, path),
    list: async (directory) => snapshot.children(directory).map((path) => path.slice(path.lastIndexOf('/') + 1)),
  };
}

export function fileChanges(changes: readonly Change[]): FileChange[] {
  return changes.map(({ path, before, after }) => ({
    path,
    status: !before ? 'added' : after ? 'modified' : 'deleted',
  }));
}
