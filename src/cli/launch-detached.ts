import { type ChildProcess, spawn } from 'node:child_process';
import type { Receipt } from '../journal/receipt.ts';
import { formatPlan } from '../plan/format-plan.ts';
import { launchRun, newRunId } from '../run/launch.ts';
import { declineReceipt, launchReceipt } from '../run/receipt.ts';
import { assertNotNested } from '../run/session.ts';
import { EXIT, FakError } from '../support/errors.ts';
import { ownCommand } from '../support/installation.ts';
import { goJson } from '../support/json.ts';
import { printable } from '../support/text.ts';
import type { LaunchRequest } from './launch-request.ts';
import { openHome } from './run-reference.ts';

async function decline({ plan, home }: LaunchRequest): Promise<Receipt> {
  const opened = await openHome(home).catch(() => undefined);
  return declineReceipt({ home: opened?.home, id: newRunId() }, plan);
}

async function start(request: LaunchRequest): Promise<Receipt> {
  if (request.plan.resolved.sol_route.consult_only) {
    throw new FakError(
      'SOL_ROUTE_PRO_CONSULT_ONLY: the task asks for a consultation, not a fleet. `fak ultracode run` runs it anyway.',
    );
  }
  let supervisor: ChildProcess | undefined;
  const delegate = (): number => {
    supervisor = spawn(...ownCommand('internal', 'supervise'), { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
    supervisor.stdin?.on('error', () => {});
    supervisor.unref();
    return supervisor.pid ?? 0;
  };
  try {
    const { location, journal, sandbox } = await launchRun({ ...request, delegate });
    journal.close();
    sandbox.close();
    supervisor?.stdin?.write(JSON.stringify(location));
    for (const { message } of journal.state.warnings) process.stderr.write(`warning: ${printable(message)}\n`);
    return launchReceipt(location, journal.state, request.plan);
  } finally {
    // A supervisor that is told of no run just ends.
    supervisor?.stdin?.end();
  }
}

/** Starts the run in a process of its own, and prints its receipt. A plan with one role is declined. */
export async function launchDetached(request: LaunchRequest, { json }: { json: boolean }): Promise<number> {
  assertNotNested();
  const { plan } = request;
  const launch = plan.resolved.dag ? await start(request) : await decline(request);
  const { status, run_id, workers, decline_reason = '' } = launch;
  process.stdout.write(
    json
      ? goJson({ schema: 'fak.codex_orchestration_launch_result.v1', plan, launch })
      : `launch=${status} run_id=${run_id} workers=${workers?.length} decline=${decline_reason}\n${formatPlan(plan)}`,
  );
  return EXIT.ok;
}
