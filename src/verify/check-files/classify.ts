import type { CheckFileChange } from './kinds.ts';
import { type FileChange, remembering, type TreeReader } from './tree.ts';

export type { CheckFileChange, FileChange, TreeReader };

/**
 * The changes that touch the check files of `command`, in the order given. Everything else is the product.
 * A check whose tests are not read has only its exit code, so more of the files that it uses count.
 */
export async function checkFileChanges(
  command: string,
  changes: readonly FileChange[],
  base: TreeReader,
  result: TreeReader,
  { testsAreRead }: { testsAreRead: boolean } = { testsAreRead: false },
): Promise<CheckFileChange[]> {
  if (changes.length === 0) return [];
  const { kindsOfChanges } = await import('./kinds.ts');
  return kindsOfChanges(command, changes, remembering(base), remembering(result), testsAreRead);
}
