import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { refPrefix } from '../journal/layout.ts';
import { type Launch, launchRun } from '../run/launch.ts';
import type { Run } from '../run/run.ts';
import { superviseRun } from '../run/supervisor.ts';
import { FakError } from '../support/errors.ts';
import { removeTrees } from '../support/files.ts';
import type { CheckRun } from '../verify/checks.ts';
import { deleteRefs } from '../workspace/result/publish.ts';

/** Does one thing with all that a run has (workspaces, sandbox, gateway and cap), and leaves no run behind. */
export async function inTrialRun<T>(launch: Launch, signal: AbortSignal, errand: (run: Run) => Promise<T>): Promise<T> {
  const home = mkdtempSync(join(tmpdir(), 'fak-trial-'));
  try {
    const session = await launchRun({ ...launch, home, settings: { ...launch.settings, branch: undefined } });
    const results: T[] = [];
    await superviseRun(session, signal, async (run) => void results.push(await errand(run)));
    await deleteRefs(session.repository, [refPrefix(session.location.id)]);
    const { ending } = session.journal.state;
    if (results.length > 0 || ending?.type !== 'stopped') return results[0] as T;
    throw new FakError([ending.detail, ending.tail].filter(Boolean).join('\n'));
  } finally {
    await removeTrees([home]);
  }
}

export interface Tried extends CheckRun {
  command: string;
}

/** Runs checks on the working tree as a run would, confined, with no agent. */
export function tryChecks(launch: Launch, commands: readonly string[], signal: AbortSignal): Promise<Tried[]> {
  const settings = { ...launch.settings, backend: 'command' as const, agent_command: 'true', review: false };
  return inTrialRun({ ...launch, settings }, signal, async ({ checks }) => {
    const tried: Tried[] = [];
    for (const command of commands) tried.push({ ...(await checks.onBase(command)), command });
    return tried;
  });
}
