import { renameSync, writeFileSync } from 'node:fs';
import { type Home, type RunLocation, receiptPath, receiptsDirectory, roleLogPath } from '../journal/layout.ts';
import { RECEIPT_SCHEMA, type Receipt, readReceipt } from '../journal/receipt.ts';
import type { RunState } from '../journal/state.ts';
import type { Plan } from '../plan/plan.ts';
import { workerRoles } from '../plan/roles.ts';
import { privateDirectory } from '../support/files.ts';
import { goJson } from '../support/json.ts';

export const sessionIdFor = (run: string): string => process.env.CODEX_THREAD_ID?.trim() || run;

export function storeReceipt(home: Home, receipt: Receipt): Receipt {
  const path = receiptPath(home, receipt.session_id);
  privateDirectory(receiptsDirectory(home));
  writeFileSync(`${path}.${process.pid}`, goJson(receipt), { mode: 0o600 });
  renameSync(`${path}.${process.pid}`, path);
  return receipt;
}

function receiptOf(
  run: string,
  at: number,
  { requested, resolved, degradations }: Plan,
): Omit<Receipt, 'status' | 'workers'> {
  return {
    schema: RECEIPT_SCHEMA,
    session_id: sessionIdFor(run),
    run_id: run,
    launched_at: new Date(at).toISOString(),
    task_id: resolved.task_id,
    requested_profile: requested.name,
    resolved_profile: resolved.profile,
    work_class: resolved.work_class,
    capability_profile: degradations.length > 0 ? 'unsupported' : 'native',
    degradations: degradations.map(({ capability, reason }) => `${capability}:${reason}`),
  };
}

function workerEntry(location: RunLocation, role: string, model?: string): NonNullable<Receipt['workers']>[number] {
  return { role_id: role, status: 'started', log_path: roleLogPath(location, role), model };
}

export function launchReceipt(location: RunLocation, { launch, settings }: RunState, plan: Plan): Receipt {
  const workers = workerRoles(settings).map((role) => workerEntry(location, role, settings.model));
  return { ...receiptOf(location.id, launch.at, plan), status: 'launched', workers };
}

/** For a plan with one role. It is stored where there is a home to store it in. */
export function declineReceipt({ home, id }: Partial<RunLocation> & { id: string }, plan: Plan): Receipt {
  const receipt = {
    ...receiptOf(id, Date.now(), plan),
    status: 'declined',
    decline_reason: 'resolved-direct',
    workers: [],
  };
  return home ? storeReceipt(home, receipt) : receipt;
}

/** Lists the workers that really started, with the model that really ran, unless a later launch has taken the receipt. */
export function completeReceipt(location: RunLocation, state: RunState): void {
  const receipt = readReceipt(receiptPath(location.home, state.launch.session_id));
  if (receipt?.run_id !== location.id) return;
  const roles = new Set(state.busy.all.filter(({ attempt }) => attempt).map(({ role }) => role));
  const workers = [...roles].map((role) => workerEntry(location, role, state.spend.rows({ role }).at(-1)?.model));
  storeReceipt(location.home, { ...receipt, workers });
}
