import { resolve } from 'node:path';
import type { Home } from '../journal/layout.ts';
import type { Receipt } from '../journal/receipt.ts';
import type { Outcome } from '../journal/records.ts';
import { pidIsAlive } from '../process/identity.ts';
import { countTurns, lastEvent, logFile } from './log-facts.ts';
import type { Status, WorkerStatus } from './schema.ts';
import { STATUS_SCHEMA } from './schema-name.ts';

type Identity = Pick<
  Status,
  'session_id' | 'run_id' | 'launched_at' | 'requested_profile' | 'resolved_profile' | 'work_class'
>;

export function notObserved(reason: string, next: Outcome['next']): Outcome {
  return {
    verdict: 'unverified',
    proof: null,
    reason,
    next,
    effect_readback: 'not_observed',
    independent_witness: 'not_observed',
    reconciliation: 'not_observed',
  };
}

export function workerCounts(workers: readonly WorkerStatus[]): Pick<Status, 'running' | 'completed' | 'exited'> {
  const count = (state: WorkerStatus['state']): number => workers.filter((worker) => worker.state === state).length;
  return { running: count('running'), completed: count('completed'), exited: count('exited') };
}

/** The status of a run that has no journal. */
export function statusWithoutJournal(identity: Identity, outcome: Outcome, workers: WorkerStatus[]): Status {
  const { session_id, run_id, launched_at, requested_profile, resolved_profile, work_class } = identity;
  const counts = workerCounts(workers);
  const tokens = { counted_tokens: 0, input_tokens: 0, cached_input_tokens: 0, output_tokens: 0 };
  return {
    schema: STATUS_SCHEMA,
    session_id,
    run_id,
    launched_at,
    requested_profile,
    resolved_profile,
    work_class,
    state: counts.running > 0 ? 'running' : counts.exited > 0 ? 'attention' : 'complete',
    ...counts,
    outcome,
    workers,
    task: { id: '', text: '' },
    phase: null,
    elapsed_ms: 0,
    stopped: null,
    stop_tail: null,
    assignments: [],
    messages: [],
    checks: [],
    review: null,
    findings: [],
    summary: null,
    result: null,
    landed: null,
    budget: { max_tokens: 0, ...tokens, overshoot_tokens: 0, metering: 'none' },
    roles: [],
    timeline: [],
    guard: { forwarded: 0, refused: 0, denied: 0, audit: 'none', audit_path: null },
    sandbox: false,
    waivers: [],
    waivable: [],
    notices: [],
    warnings: [],
    supervisor_pid: null,
    journal_path: null,
  };
}

/** A receipt with logs and no journal, as fak's Go original leaves them. */
export async function receiptStatus(home: Home, receipt: Receipt): Promise<Status> {
  const workers = await Promise.all(
    (receipt.workers ?? []).map(async ({ role_id, pid, log_path }): Promise<WorkerStatus> => {
      const log = log_path && resolve(home.directory, log_path);
      const turns = log ? await countTurns(log) : { turns_started: 0, turns_completed: 0 };
      const process_alive = pid !== undefined && pidIsAlive(pid);
      const completed = turns.turns_started > 0 && turns.turns_completed >= turns.turns_started;
      const state = completed ? 'completed' : process_alive ? 'running' : 'exited';
      return {
        role_id,
        pid,
        state,
        process_alive,
        ...logFile(log),
        log_path,
        ...turns,
        last_event: log && lastEvent(log),
      };
    }),
  );
  const reason = "There is no journal, and workers' logs alone do not show what changed or whether it works.";
  return statusWithoutJournal(receipt, notObserved(reason, { action: 'start_run' }), workers);
}
