import { isTestFile, looksLikeCheck } from './names.ts';
import type { FileChange, TreeReader } from './tree.ts';

export type { FileChange, TreeReader };

export interface CheckFileChange {
  path: string;
  kind: 'edit' | 'added_test' | 'product_script';
  restored?: string;
}

export async function checkFileChanges(
  command: string,
  changes: readonly FileChange[],
  _base: TreeReader,
  _result: TreeReader,
): Promise<CheckFileChange[]> {
  const executed = [...command.matchAll(/\b(?:sh|bash|node|python3?) +(?:\.\/)?(\S+)/g)].map((match) => match[1]);
  return changes.flatMap(({ path, status }): CheckFileChange[] => {
    if (isTestFile(path)) return [{ path, kind: status === 'added' ? 'added_test' : 'edit' }];
    return executed.includes(path) ? [{ path, kind: looksLikeCheck(path) ? 'edit' : 'product_script' }] : [];
  });
}
