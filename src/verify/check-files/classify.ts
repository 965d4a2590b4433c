import type { CheckFileChange } from './kinds.ts';
import { type FileChange, remembering, type TreeReader } from './tree.ts';

export type { CheckFileChange, FileChange, TreeReader };

/**
 * The changes that touch the check files of `command`, in the order given. Everything else is the product.
 * A check whose tests are not read has only its exit code, so more of the files that it uses count.
 *
 * Nothing is run to find out, and tests are not read for what they import. So a helper with an ordinary name outside the
 * test directories is taken for the product. So are `build.rs`, `setup.py`, Vite's plugins and Vitest's in-source tests.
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
