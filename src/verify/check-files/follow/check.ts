import type { FileChange, TreeReader } from '../tree.ts';
import { followCommand } from './command.ts';
import { followRunnerConfig } from './runner-config.ts';
import { rootScope } from './scope.ts';
import { followShell } from './shell.ts';
import { Trace } from './trace.ts';

/** Follows a check command, on the base's content, down to what it executes. */
export async function followCheck(
  command: string,
  changes: readonly FileChange[],
  base: TreeReader,
  result: TreeReader,
): Promise<Trace> {
  const trace = new Trace(changes, base, result, { shell: followShell, command: followCommand });
  await trace.shell(command, rootScope());
  await followRunnerConfig(trace);
  await followLinks(trace);
  return trace;
}

/** A script that reads differently although git calls it unchanged is a link. The file behind it takes its role. */
async function followLinks(trace: Trace): Promise<void> {
  const { base, result, changes } = trace;
  await Promise.all(
    [...trace.roles].map(async ([path, role]) => {
      if (changes.has(path) || !trace.opened.has(path)) return;
      const [before, after] = await Promise.all([base.read(path), result.read(path)]);
      if (before === after) return;
      await Promise.all(
        [...changes.values()].map(async (change) => {
          if (change.status !== 'added' && (await base.read(change.path)) === before) trace.mark(change.path, role);
        }),
      );
    }),
  );
}
