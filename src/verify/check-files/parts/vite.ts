import { blocksOf, replaceSpans, textsOf, withoutComments, withoutSpace } from '../source-text.ts';
import type { CheckPartChange } from './change.ts';

const TEST_BLOCK = /\btest\s*:\s*\{/;
const MAY_REACH_TESTS = /\b(test|vitest|VITEST|root|exit|mergeConfig)\b(?!\/config)/;

/** vite.config builds the product; only its `test` block, and lines that could stand in for it, are the check's. */
export function viteChange(before: string, after: string): CheckPartChange | undefined {
  const [base, result] = [withoutComments(before), withoutComments(after)];
  const [old, fresh] = [blocksOf(base, TEST_BLOCK), blocksOf(result, TEST_BLOCK)];
  const sensitive = (rest: string) =>
    withoutSpace(
      rest
        .split('\n')
        .filter((line) => MAY_REACH_TESTS.test(line))
        .join(),
    );
  if (sensitive(replaceSpans(base, old)) !== sensitive(replaceSpans(result, fresh))) return { kind: 'edit' };
  const blocks = textsOf(base, old);
  if (withoutSpace(blocks.join()) === withoutSpace(textsOf(result, fresh).join())) return undefined;
  if (old.length > 0 && old.length !== fresh.length) return { kind: 'edit' };
  const restored = replaceSpans(result, fresh, (_, index) => blocks[index] ?? 'test: {}');
  if (old.length === 0) return { kind: 'edit', restored };
  const newBlocks = textsOf(result, fresh);
  return { kind: 'edit', restored, onBase: replaceSpans(base, old, (_, index) => newBlocks[index] ?? '') };
}
