import type { CheckFileChange } from './kinds.ts';
import { isTestFile } from './names.ts';
import { type FileChange, nameOf, remembering, type TreeReader } from './tree.ts';

export type { CheckFileChange, FileChange, TreeReader };

/** Data and media, which nothing executes and which configure no runner. */
const PLAIN_DATA = /(?<!entry_points)\.(txt|csv|tsv|png|jpe?g|gif|svg|ico|webp|pdf|woff2?|css|scss|html)$/;

/** The changes that touch the check files of `command`, in the order given. Everything else is the product. */
export async function checkFileChanges(
  command: string,
  changes: readonly FileChange[],
  base: TreeReader,
  result: TreeReader,
): Promise<CheckFileChange[]> {
  if (changes.every((change) => cannotMatter(change, command))) return [];
  const { kindsOfChanges } = await import('./kinds.ts');
  return kindsOfChanges(command, changes, remembering(base), remembering(result));
}

/** An added file can always matter: it may bring a directory into being, and make skips a target of that name. */
function cannotMatter({ path, status }: FileChange, command: string): boolean {
  if (status === 'added' || !PLAIN_DATA.test(path) || isTestFile(path)) return false;
  return !command.includes(nameOf(path)) && !/doctest|pytest/.test(command);
}
