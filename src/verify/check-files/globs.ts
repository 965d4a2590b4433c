import picomatch from 'picomatch';
import { childOf, type TreeReader } from './tree.ts';

const MOST_MATCHES = 2000;
const DEEPEST_SEARCH = 4;

export function isGlob(pattern: string): boolean {
  return /[*?]|\[.+\]|\{.*,.*\}/.test(pattern.slice(0, 1000));
}

/** A test for paths that match one of the globs, dot files included. */
export function matcher(globs: readonly string[]): (path: string) => boolean {
  const usable = globs.filter((glob) => glob !== '' && glob.length < 4000);
  const matches = picomatch(usable, { dot: true, nonegate: true });
  return (path) => matches(path);
}

/** The paths of a tree that match a glob. `**` looks only a few levels down, and never into dependencies. */
export async function expandGlob(tree: TreeReader, glob: string): Promise<string[]> {
  const inside = async (directories: string[], wanted: (name: string) => boolean) => {
    const found = await Promise.all(
      directories.map(async (directory) =>
        (await tree.list(directory)).filter(wanted).map((name) => childOf(directory, name)),
      ),
    );
    return found.flat().slice(0, MOST_MATCHES);
  };
  let paths = [''];
  for (const segment of glob.split('/')) {
    if (segment === '**') {
      let level = paths;
      for (let depth = 0; depth < DEEPEST_SEARCH && paths.length < MOST_MATCHES; depth++) {
        level = await inside(level, (name) => !/\.|^node_modules$/.test(name));
        paths = [...paths, ...level];
      }
    } else if (isGlob(segment)) paths = await inside(paths, matcher([segment]));
    else paths = paths.map((path) => childOf(path, segment));
  }
  return paths;
}
