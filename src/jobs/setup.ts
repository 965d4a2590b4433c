import type { Settings } from '../plan/settings.ts';
import { Stop } from '../support/stop.ts';
import { oneLine } from '../support/text.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { type Executor, SETUP, treeData } from './job.ts';

/** A setup that fails on the base is nobody's fault, and nothing can be checked without it. */
export async function requireSetup(
  executor: Executor,
  base: Snapshot,
  { setup }: Pick<Settings, 'setup'>,
): Promise<void> {
  if (setup === undefined) return;
  const [{ state, tail }] = await executor.check({ tree: treeData(base), command: SETUP });
  if (state !== 'passed') throw new Stop('environment', `The setup command fails on the base: ${oneLine(setup)}`, tail);
}
