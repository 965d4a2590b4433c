import { cpSync, lutimesSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { SandboxCommand } from '../sandbox/contract.ts';
import { withExtraFiles } from '../sandbox/extra-files.ts';
import { realPaths } from '../sandbox/hidden.ts';
import type { Withheld } from '../support/withheld.ts';
import { type CheckRun, gistOf } from './job.ts';
import type { Machine } from './machine.ts';

/** The same command with withheld things let in. It is offline, so that a real address in them leads nowhere. */
export function withLetIn(
  { history, sandbox, workspaces }: Machine,
  command: SandboxCommand,
  letIn: readonly Withheld[],
  copies: string,
): SandboxCommand {
  if (!workspaces.isUsersBase) throw new Error('Something withheld was to be given to code that an agent wrote');
  const named = (wanted: Withheld['kind']): string[] =>
    letIn.filter(({ kind }) => kind === wanted).map(({ name }) => name);
  const { place, env } = command;
  const readable = [...place.userFiles.readable, ...realPaths(named('path'))];
  const opened: SandboxCommand = {
    ...command,
    env: { ...env, ...Object.fromEntries(named('variable').map((name) => [name, process.env[name] ?? ''])) },
    place: { ...place, userFiles: { ...place.userFiles, readable } },
    network: 'closed',
    withoutPorts: true,
  };
  if (named('file').length === 0) return opened;
  for (const path of named('file'))
    cpSync(join(history.repository.root, path), join(copies, path), { recursive: true, verbatimSymlinks: true });
  // An old build must not pass for an up-to-date one, or it would seem to be what the check lacks.
  for (const name of readdirSync(copies, { recursive: true, encoding: 'utf8' })) lutimesSync(join(copies, name), 1, 1);
  return withExtraFiles(opened, copies, sandbox.kind === 'bubblewrap', { keepTimes: true });
}

/** Such a run may have printed what it was given. Only its tests' statuses are kept, and a digest of each failure. */
export function withoutOutput(run: CheckRun): CheckRun {
  rmSync(run.log_path, { force: true });
  const reports = run.reports.map((report) => ({
    ...report,
    tests: report.tests.map(({ file, name, status, message }) => ({
      file,
      name,
      status,
      ...(status === 'failed' && { message: gistOf(message) }),
    })),
    unloaded: report.unloaded.map(({ file }) => ({ file, message: '' })),
    cutShort: report.cutShort.map(gistOf),
    otherFailures: [],
  }));
  return { ...run, tail: gistOf(run.tail), reports };
}
