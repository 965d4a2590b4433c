import { literalPattern } from '../../support/text.ts';

/**
 * Rewrites paths in the user's checkout to paths in a workspace, where the sandbox cannot mount. It is not applied to
 * the project's own files, so a script that names the checkout still means the user's.
 */
export type Relocate = (text: string) => string;

/** Replaces whole paths, the longest first. `moves` maps each directory to its new place. */
export function relocation(moves: ReadonlyMap<string, string>): Relocate {
  const directories = [...moves.keys()].sort((a, b) => b.length - a.length);
  const any = directories.map(literalPattern).join('|');
  const pattern = new RegExp(`(?<![\\w.-])(?:${any})(?![\\w.-])`, 'g');
  return (text) => text.replace(pattern, (directory) => moves.get(directory) ?? directory);
}
