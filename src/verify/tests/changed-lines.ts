import { groupBy } from '../../support/collections.ts';
import { git } from '../../workspace/git/git.ts';
import type { History } from '../../workspace/git/history.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import type { Test } from './outcomes.ts';

/** The first and the last line of each stretch that the result adds to a file. */
async function addedLines(history: History, result: Snapshot, file: string): Promise<[number, number][]> {
  const compare = ['diff-tree', '-r', '-U0', '--no-ext-diff', '--no-textconv', history.base.commit, result.commit];
  const patch = (await git(history.repository, [...compare, '--', `:(literal)${file}`])).toString();
  return [...patch.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? @@/gm)]
    .filter(([, , count]) => count !== '0')
    .map(([, first, count = '1']) => [Number(first), Number(first) + Number(count) - 1]);
}

/** The last line of the indented block that follows the declaration on line `start`. */
function endOfBody(lines: readonly string[], start: number): number {
  const isOneLine = /[;}]\s*$/.test(lines[start - 1] ?? '');
  if (isOneLine) return start;
  const indent = lines[start - 1]?.search(/\S/) ?? 0;
  let end = Number.POSITIVE_INFINITY;
  for (const [offset, line] of lines.slice(start).entries()) {
    if (line.trim() === '') continue;
    if (line.search(/\S/) > indent) end = start + offset + 1;
    // This closes parameters that take several lines, so the body is still to come.
    else if (/^\s*\)[^;]*$/.test(line)) end = Number.POSITIVE_INFINITY;
    else if (Number.isFinite(end)) break;
  }
  return end;
}

/** The first and the last line of each test of one file. The first is 0 if the test cannot be found. */
export function linesOfTests(
  text: string,
  tests: readonly Test[],
  { onlyBody = false } = {},
): Map<Test, [number, number]> {
  const lines = text.split('\n');
  const lineOf = ({ line, name }: Test): number => {
    const ownName = /(\w+)\W*$/.exec(name.split('/')[0] ?? '')?.[1] ?? name;
    return line ?? lines.findIndex((each) => each.includes(`${ownName}(`)) + 1;
  };
  const starts = new Map(tests.map((test) => [test, lineOf(test)]));
  const sorted = [...new Set(starts.values())].sort((a, b) => a - b);
  return new Map(
    [...starts].map(([test, start]) => {
      const next = sorted.find((other) => other > start) ?? Number.POSITIVE_INFINITY;
      return [test, [start, onlyBody ? Math.min(next - 1, endOfBody(lines, start)) : next - 1]];
    }),
  );
}

/**
 * The tests whose own lines the work changed. A test is taken to reach from its declaration to the next one, which
 * errs towards naming it. With `onlyBody`, what follows its body does not count.
 */
export async function withChangedLines(
  history: History,
  result: Snapshot,
  tests: readonly Test[],
  { onlyBody = false } = {},
): Promise<Test[]> {
  const changed: Test[] = [];
  for (const [file, inFile] of groupBy(tests, (test) => test.file)) {
    if (result.entry(file) === history.base.entry(file)) continue;
    const [stretches, text = ''] = await Promise.all([
      addedLines(history, result, file),
      history.blobs.text(result, file),
    ]);
    for (const [test, [start, end]] of linesOfTests(text, inFile, { onlyBody })) {
      if (start > 0 && stretches.some(([first, last]) => first <= end && last >= start)) changed.push(test);
    }
  }
  return changed;
}
