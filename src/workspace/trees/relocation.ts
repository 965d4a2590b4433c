import { literalPattern } from '../../support/text.ts';

/** Where commands run at a workspace's own path, whatever names the user's files has to name the workspace's. */
export type Relocate = (text: string) => string;

/** Replaces whole paths, the longest first. `moves` maps each directory to its new place. */
export function relocation(moves: ReadonlyMap<string, string>): Relocate {
  const directories = [...moves.keys()].sort((a, b) => b.length - a.length);
  const any = directories.map(literalPattern).join('|');
  const pattern = new RegExp(`(?<![\\w.-])(?:${any})(?![\\w.-])`, 'g');
  return (text) => text.replace(pattern, (directory) => moves.get(directory) ?? directory);
}
