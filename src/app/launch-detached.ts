import type { RunLocation } from '../journal/layout.ts';
import type { Receipt } from '../journal/receipt.ts';
import { hasRivals } from '../plan/rivals.ts';
import type { Handover } from '../process/presence.ts';
import { newRunId } from '../run/launch.ts';
import { declineReceipt, launchReceipt } from '../run/receipt.ts';
import { adoptRun } from '../run/resume.ts';
import { assertNotNested } from '../run/session.ts';
import { isWaveId } from '../status/find.ts';
import { FakError } from '../support/errors.ts';
import { withDetachedSupervisor } from './detached-supervisor.ts';
import { openHome } from './find-run.ts';
import { type LaunchRequest, requireWork } from './launch-request.ts';
import { launchTask, superviseTask } from './run.ts';

async function decline({ plan, home }: LaunchRequest): Promise<Receipt> {
  const opened = await openHome(home).catch(() => undefined);
  return declineReceipt({ home: opened?.home, id: newRunId() }, plan);
}

async function start(request: LaunchRequest, onWarning: (message: string) => void): Promise<Receipt> {
  if (request.plan.resolved.sol_route.consult_only) {
    throw new FakError(
      'SOL_ROUTE_PRO_CONSULT_ONLY: the task asks for a consultation, not a fleet. A run in the foreground takes it anyway.',
    ).suggesting({ action: 'start_run' });
  }
  return withDetachedSupervisor(async (delegate, handOver) => {
    const { location, journal, sandbox, presence, group } = await launchTask({ ...request, delegate });
    journal.close();
    sandbox.close();
    // The supervisor takes it over.
    group?.close();
    handOver(location, presence.handOver());
    for (const { message } of journal.state.warnings) onWarning(message);
    return launchReceipt(location, journal.state, request.plan);
  });
}

/** Starts the run in a process of its own. A plan with one role is declined, and so needs no work. */
export async function launchDetached(request: LaunchRequest, onWarning: (message: string) => void): Promise<Receipt> {
  const isFleet = request.plan.resolved.dag !== null || hasRivals(request.settings);
  if (isFleet) requireWork(request);
  assertNotNested();
  return isFleet ? start(request, onWarning) : decline(request);
}

/** What that process does with the text that `launchDetached` wrote to its stdin. */
export async function superviseDetached(input: string, signal: AbortSignal): Promise<void> {
  if (!input) return;
  const { location, handover } = JSON.parse(input) as { location: RunLocation; handover: Handover };
  if (isWaveId(location.id)) return (await import('./wave.ts')).superviseAdoptedWave(location, handover, signal);
  await superviseTask(await adoptRun(location, handover), signal);
}
