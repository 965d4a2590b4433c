import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { CheckRun } from '../jobs/job.ts';
import { withExecutor } from '../jobs/standalone.ts';
import { refPrefix } from '../journal/layout.ts';
import { type Launch, launchRun } from '../run/launch.ts';
import type { Run } from '../run/run.ts';
import { superviseRun } from '../run/supervisor.ts';
import { FakError } from '../support/errors.ts';
import { removeTrees } from '../support/files.ts';
import type { Withheld } from '../support/withheld.ts';
import { resultOf } from '../verify/check-result.ts';
import { verifierFor } from '../verify/verifier.ts';
import { neededByBase, neededByBoth } from '../verify/withheld.ts';
import { findRepository } from '../workspace/git/repository.ts';
import { deleteRefs } from '../workspace/result/publish.ts';

/** Asks an agent something as a run would, under the cap, and leaves no run behind. */
export async function inTrialRun<T>(launch: Launch, signal: AbortSignal, work: (run: Run) => Promise<T>): Promise<T> {
  const home = mkdtempSync(join(tmpdir(), 'fak-trial-'));
  try {
    const session = await launchRun({ ...launch, home, settings: { ...launch.settings, branch: undefined } });
    const results: T[] = [];
    await superviseRun(session, signal, async (run) => void results.push(await work(run)));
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
  /** What it needs and the sandbox keeps out. */
  withheld: Withheld[];
}

/** Runs checks on the working tree as a run would, confined, one after the other. */
export async function tryChecks(
  { settings, directory }: Launch,
  commands: readonly string[],
  signal: AbortSignal,
): Promise<Tried[]> {
  return withExecutor({ repository: await findRepository(directory), settings, signal }, async (executor, history) => {
    const verifier = verifierFor(executor, history, settings, { runCheck: (job) => executor.check(job) });
    const tried: Tried[] = [];
    for (const command of commands) {
      const [run] = await verifier.checks.runs(history.base, command);
      const base = resultOf([run]);
      const shown = await neededByBase(verifier, command, base, true);
      const fails = shown.length === 0 && run.state !== 'passed';
      const withheld = fails
        ? await neededByBoth(verifier, { command, base, result: base, onlyOldFailures: false })
        : shown;
      tried.push({ ...run, command, withheld });
    }
    return tried;
  });
}
