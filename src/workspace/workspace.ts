import type { BuildPart } from './builds/saved-builds.ts';
import type { Snapshot } from './git/snapshot.ts';
import type { FileTree } from './trees/file-tree.ts';

/** A private tree in which git sees `snapshot` checked out. */
export interface Workspace {
  tree: FileTree;
  snapshot: Snapshot;
  /** Our own index of `snapshot`, which no command can reach. */
  index: string;
  /** The trees that it was forked from, the oldest first. */
  ancestors: FileTree[];
  /** The parts of a saved build that it has, and the tree that they were put in: its own, or an ancestor. */
  warm?: { parts: readonly BuildPart[]; tree: FileTree };
}
