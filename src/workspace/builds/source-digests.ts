import { posix } from 'node:path';
import { memoised } from '../../support/collections.ts';
import { digest } from '../../support/digest.ts';
import { parentsOf } from '../file-names.ts';
import type { Snapshot } from '../git/snapshot.ts';

/** Files that tools look for in the directories above a package, such as `clippy.toml` and `.sqlx`. */
const isSetting = (path: string): boolean => /^\.(?!git)|(?<!^Cargo)\.toml$/.test(posix.basename(path));

/** Gives a digest of what these directories hold in a tree, with the settings that apply to them. */
export function sourceDigests(snapshot: Snapshot): (directories: readonly string[]) => string {
  const ofPath = memoised((path: string): string =>
    digest(JSON.stringify(snapshot.filesAtOrUnder(path).map((file) => [file, snapshot.entry(file)]))),
  );
  const ofDirectory = memoised((directory: string): string => {
    if (directory === '') return snapshot.tree;
    const settings = ['', ...parentsOf(directory)].flatMap((above) => snapshot.children(above).filter(isSetting));
    return [directory, ...settings.sort()].map(ofPath).join();
  });
  return (directories) => digest([ofPath('.cargo'), ...directories.map(ofDirectory)].join());
}
