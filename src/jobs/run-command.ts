import { homedir } from 'node:os';
import { join } from 'node:path';
import { shortDigest } from '../support/digest.ts';
import { printable } from '../support/text.ts';
import type { Workspace } from '../workspace/workspaces.ts';
import type { CheckRun } from './job.ts';
import type { Machine } from './machine.ts';

const TAIL_LINES = 40;
const TAIL_CHARACTERS = 3000;
const READ_ONLY_HOME =
  'Your home directory is read-only here. Start the command with `export HOME=$TMPDIR;` to give it one of its own.';
export const OUT_OF_TIME = 'It ran out of time; --check-timeout gives it more.';

/** Runs one of the user's commands in a workspace, confined. */
export async function runCommand(
  { workspaces, sandbox, settings, slots, signal, logs }: Machine,
  workspace: Workspace,
  command: string,
  kind: 'setup' | 'check',
): Promise<CheckRun> {
  const logPath = join(logs, `${kind}-${workspace.snapshot.tree.slice(0, 8)}-${shortDigest(command).slice(0, 8)}.log`);
  const { code, cut, output } = await slots.use((slot) =>
    sandbox.run({
      argv: ['/bin/sh', '-c', workspaces.relocate(workspace, command)],
      place: workspaces.place(workspace, 'witness'),
      env: { FAK_SLOT: String(slot) },
      network: settings.network === 'all' || settings.network === kind ? 'open' : 'closed',
      timeoutMs: settings.check_timeout_ms,
      logPath,
      signal,
    }),
  );
  signal.throwIfAborted();
  if (code === 0 && !cut) return { state: 'passed', log_path: logPath, tail: '' };
  const neverRan = code === 126 || code === 127;
  const end = printable(output).trimEnd().split('\n').slice(-TAIL_LINES).join('\n').slice(-TAIL_CHARACTERS);
  const wroteAtHome = output
    .split('\n')
    .some((line) => /read-only file system/i.test(line) && line.includes(homedir()));
  return {
    state: cut || neverRan ? 'error' : 'failed',
    log_path: logPath,
    tail: [end, cut ? OUT_OF_TIME : wroteAtHome && READ_ONLY_HOME].filter(Boolean).join('\n'),
  };
}
