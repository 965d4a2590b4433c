import { posix } from 'node:path';

/** Reports name files by absolute path, and the base and the result may lie in different directories. */
export function fromRoot(path: string, root: string): string {
  return posix.isAbsolute(path) ? posix.relative(root, path) : path;
}
