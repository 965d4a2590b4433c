import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TokenCap } from '../gateway/cap.ts';
import { auditPath, runDirectory } from '../journal/layout.ts';
import { summarise } from '../journal/summary.ts';
import { cancellation, Stop } from '../support/stop.ts';
import { closeScratch, trimIfDue } from '../workspace/cache/cache.ts';
import { pinOpenWork } from './attempt.ts';
import type { Conclusion } from './conclude.ts';
import { MeteredGateway } from './metered-gateway.ts';
import { runToVerdict } from './phases.ts';
import { completeReceipt } from './receipt.ts';
import { prepareRun, type Run } from './run.ts';
import type { Session } from './session.ts';
import { StopController } from './stop-controller.ts';
import { recoverWork } from './unsaved-work.ts';

/** The size of a file that is deleted when the run ends, so that even a full disk has room to record the ending. */
const RESERVE_BYTES = 128 * 2 ** 10;

/** Tidies up as far as it can. On a full disk any step may fail, and none may keep the ending from being recorded. */
function releaseSession({ repository, location, scratch, sandbox, leases, journal }: Session): void {
  for (const step of [
    () => sandbox.close(),
    () => closeScratch(repository, location.id, scratch),
    () => leases.release(),
    () => completeReceipt(location, journal.state),
    () => trimIfDue(repository),
  ]) {
    try {
      step();
    } catch {
      // The leases end with this process, and the next trim takes the scratch directory.
    }
  }
}

/**
 * Takes a run to its verdict or to a stop, which `cancel` can ask for. Either way it returns with every process ended,
 * all work pinned and the leases free. `steps` may end early, with no conclusion; the run then reads as cancelled.
 */
export async function superviseRun(
  session: Session,
  cancel: AbortSignal,
  steps: (run: Run) => Promise<Conclusion | { type: 'tip_judged' } | undefined> = runToVerdict,
): Promise<void> {
  const { journal, location, presence, group } = session;
  const { launch, settings, spend } = journal.state;
  const hasOwnClock = !group || session.closesGroup;
  const stopper = new StopController(hasOwnClock ? settings.max_wall_ms : Infinity, group?.stopper);
  const limit = settings.max_tokens;
  const cap = group?.capFor(launch.group ?? {}, limit) ?? new TokenCap({ limit, spent: spend.counted() });
  const gateway = new MeteredGateway(
    {
      runId: location.id,
      labels: launch.group,
      settings,
      cap,
      auditPath: auditPath(location),
      onEvent: (event) => journal.record(event),
    },
    stopper,
  );
  const reserve = join(runDirectory(location), 'reserve');
  const onCancel = (): void => stopper.abort(cancel.reason instanceof Stop ? cancel.reason : cancellation());
  cancel.addEventListener('abort', onCancel);
  presence.onCancelRequest(onCancel);
  if (session.closesGroup) group?.cancelOn(cancel);
  if (cancel.aborted) onCancel();

  let run: Run | undefined;
  let conclusion: Awaited<ReturnType<typeof steps>>;
  try {
    writeFileSync(reserve, Buffer.alloc(RESERVE_BYTES));
    run = await prepareRun(session, stopper, () => gateway.started());
    if (!journal.state.landings.session) await recoverWork(run, session.scratch);
    stopper.throwIfStopping();
    conclusion = await steps(run);
  } catch (error) {
    stopper.abort(error);
  }

  stopper.abort(cancellation());
  // Looking at the surroundings also saves the checks that have ended, for the resume.
  if (!conclusion) await run?.verifier.checks.inspectSurroundings().catch(() => {});
  await run?.executor.close().catch(() => {});
  const audit = await gateway.close().catch(() => undefined);
  if (run && !conclusion) await pinOpenWork(run);
  cancel.removeEventListener('abort', onCancel);
  stopper.close();
  rmSync(reserve, { force: true });
  try {
    // A message that was left during a landing is for the run's next supervisor.
    if (!journal.state.landings.session) run?.inbox.close();
  } catch {
    // On a full disk, the messages stay in the inbox for the resume.
  }
  // Whoever reads that the run has ended can rely on its leases being free.
  releaseSession(session);
  try {
    const summary = summarise(journal.state, conclusion !== undefined);
    const { cause, message: detail, tail, withheld, leastCap } = stopper.stop ?? cancellation();
    const atGroupCap = cause === 'token_cap' && group?.stopper.stop?.cause === 'token_cap';
    const group_cap = atGroupCap ? group.settings.max_tokens : undefined;
    journal.record(
      conclusion
        ? { ...conclusion, audit, summary }
        : { type: 'stopped', cause, detail, tail, withheld, group_cap, least_cap: leastCap, audit, summary },
    );
  } finally {
    journal.close();
    presence.close();
    if (session.closesGroup) group?.close();
  }
}
