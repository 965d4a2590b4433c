import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runDirectory } from '../journal/layout.ts';
import { Stop } from '../journal/stop.ts';
import { summarise } from '../journal/summary.ts';
import { unlessMissing } from '../support/errors.ts';
import { removeTrees } from '../support/files.ts';
import { keptWorkspaces, moveToTrash, runCache } from '../workspace/cache.ts';
import { pinOpenWork } from './attempt.ts';
import type { Conclusion } from './conclude.ts';
import { RunFleet } from './fleet.ts';
import { Halting } from './halting.ts';
import { runToVerdict } from './phases.ts';
import { completeReceipt } from './receipt.ts';
import { prepareRun, type Run } from './run.ts';
import type { Session } from './session.ts';

/** Given up on a stop, so that a full disk still has room to record it. */
const RESERVE_BYTES = 128 * 2 ** 10;

export const cancellation = (): Stop => new Stop('cancelled', 'The run was cancelled.');

/** A workspace that is still there holds work that is not pinned, or that a resume goes on from. */
function tidyCache({ repository, location, scratch }: Session): void {
  const kept = unlessMissing(() => readdirSync(keptWorkspaces(repository, location.id))) ?? [];
  void removeTrees([kept.length > 0 ? scratch : moveToTrash(repository, runCache(repository, location.id))], {
    background: true,
  });
}

/**
 * Takes a run to its verdict or to a stop, which `cancel` can ask for. Either way it returns with every process ended,
 * all work pinned and the leases free. `steps` may end early, with no conclusion; the run then reads as cancelled.
 */
export async function superviseRun(
  session: Session,
  cancel: AbortSignal,
  steps: (run: Run) => Promise<Conclusion | undefined> = runToVerdict,
): Promise<void> {
  const { journal, leases, sandbox, location } = session;
  const halting = new Halting(journal.state.settings.max_wall_ms);
  const fleet = new RunFleet(session, halting);
  const reserve = join(runDirectory(location), 'reserve');
  const onCancel = (): void => halting.abort(cancellation());
  cancel.addEventListener('abort', onCancel);
  if (cancel.aborted) onCancel();

  let run: Run | undefined;
  let conclusion: Conclusion | undefined;
  try {
    writeFileSync(reserve, Buffer.alloc(RESERVE_BYTES));
    run = await prepareRun(session, halting, fleet);
    halting.throwIfStopping();
    conclusion = await steps(run);
  } catch (error) {
    halting.abort(error);
  }

  try {
    halting.abort(cancellation());
    rmSync(reserve, { force: true });
    await run?.stages.close();
    const audit = await fleet.close();
    if (run && !conclusion) await pinOpenWork(run);
    const summary = summarise(journal.state, conclusion !== undefined);
    const { cause, message: detail, tail } = halting.stop ?? cancellation();
    journal.record(
      conclusion ? { ...conclusion, audit, summary } : { type: 'stopped', cause, detail, tail, audit, summary },
    );
    completeReceipt(location, journal.state);
  } finally {
    cancel.removeEventListener('abort', onCancel);
    halting.close();
    sandbox.close();
    journal.close();
    tidyCache(session);
    leases.release();
  }
}
