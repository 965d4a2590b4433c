import type { Change } from '../../workspace/git/change.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import { isTestFile } from '../check-files/names.ts';
import { KEEP_GOING } from '../checks.ts';
import { byName, type Test } from '../tests/outcomes.ts';
import type { Verifier } from '../verifier.ts';

const C_SOURCE = /\.(c|cc|cpp|cxx|h|hpp)$/;
const QUIET_EXIT = /\b(_?exit|_Exit|quick_exit)\s*\(\s*(0|EXIT_SUCCESS)\s*\)/g;
/** A program may end itself, as after `--help`. A library may not end the test that calls it. */
const DEFINES_MAIN = /\bmain\s*\(/;

/**
 * Under ctest a test is a whole program, so an exit with 0 inside the product passes it. In a copy, the exits that the
 * work added get another code. The tests that then fail ended in one of them.
 */
export async function passedByExit(
  { history, checks }: Verifier,
  tree: Snapshot,
  command: string,
  tests: readonly Test[],
): Promise<Test[]> {
  const changes: Change[] = [];
  for (const { path, after } of tree.changesFromBase()) {
    if (!after?.startsWith('100') || !C_SOURCE.test(path) || isTestFile(path)) continue;
    const text = (await history.blobs.text(tree, path)) ?? '';
    if (DEFINES_MAIN.test(text)) continue;
    const oldLines = new Set((await history.blobs.text(history.base, path))?.split('\n'));
    const lines = text.split('\n').map((line) => (oldLines.has(line) ? line : line.replace(QUIET_EXIT, '$1(97)')));
    const loud = lines.join('\n');
    if (loud !== text) changes.push({ path, after: `100644 ${await history.blobs.store(loud)}` });
  }
  if (changes.length === 0) return [];
  const variant = await history.withChanges(tree, changes);
  const run = await checks.result(variant, command, { ...KEEP_GOING, only: byName(tests) });
  return tests.filter((test) => run.tests.status(test) === 'failed');
}
