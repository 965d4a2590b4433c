import { currentAttempt } from '../journal/assignment-record.ts';
import { assignmentStates } from '../journal/assignment-state.ts';
import type { BusyPeriod } from '../journal/busy-periods.ts';
import { checksSoFar } from '../journal/check-reports.ts';
import { titleOf } from '../journal/commit-words.ts';
import { attemptLogPath, auditPath, journalPath, type RunLocation, roleLogPath } from '../journal/layout.ts';
import type { RunState } from '../journal/state.ts';
import { waivableOf } from '../journal/waivers.ts';
import { assignmentStatus } from './assignments.ts';
import { landingStatus, menderStates } from './landing.ts';
import { lastEvent, logFile } from './log-facts.ts';
import { outcomeOf, type RunCondition } from './outcome.ts';
import { remarksOf } from './remarks.ts';
import type { Span, Status, WorkerStatus } from './schema.ts';
import { STATUS_SCHEMA } from './schema-name.ts';
import { budgetOf, rolesOf } from './tokens.ts';
import { workerCounts } from './without-journal.ts';

function logOf(location: RunLocation, { role, attempt }: BusyPeriod): string | null {
  if (attempt) return attemptLogPath(location, attempt.assignment, attempt.attempt);
  return role === 'witness' ? null : roleLogPath(location, role);
}

function workersOf({ busy }: RunState, { location, running }: RunCondition): WorkerStatus[] {
  const turns = busy.all.filter(({ attempt }) => attempt);
  const roles = [...new Set(turns.map(({ role }) => role))].sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  return roles.map((role) => {
    const own = turns.filter((turn) => turn.role === role);
    const last = own.at(-1) as BusyPeriod;
    const isComplete = (turn: BusyPeriod): boolean =>
      turn.attempt?.turn?.claim !== undefined && turn.attempt.turn.at === turn.until;
    const process_alive = running && last.until === undefined;
    const log = logOf(location, last) ?? '';
    return {
      role_id: role,
      state: process_alive ? 'running' : isComplete(last) ? 'completed' : 'exited',
      process_alive,
      ...logFile(log),
      turns_started: own.length,
      turns_completed: own.filter(isComplete).length,
      last_event: lastEvent(log),
    };
  });
}

function timelineOf({ busy, launch }: RunState, location: RunLocation, now: number): Span[] {
  return busy.all.map((period) => {
    const { role, attempt, from, until = now } = period;
    return {
      role_id: role,
      assignment: attempt?.assignment ?? null,
      attempt: attempt?.attempt ?? null,
      cause: attempt?.cause ?? null,
      start_ms: from - launch.at,
      end_ms: until - launch.at,
      reason: attempt?.rejection?.reason ?? null,
      detail: attempt?.rejection?.detail ?? null,
      claim: attempt?.turn?.claim?.summary ?? null,
      log_path: logOf(location, period),
    };
  });
}

function phaseOf({ phase: { phase, note }, pause }: RunState, now: number): Status['phase'] {
  if (!pause || pause.until <= now) return { name: phase, note };
  const time = new Date(pause.until).toTimeString().slice(0, 8);
  return { name: phase, note: `waiting for the ${pause.cause} until ${time}` };
}

/** A run's status, from its state, its condition and its logs. */
export function projectStatus(state: RunState, condition: RunCondition, audit: Status['guard']['audit']): Status {
  const { location, running, integrity } = condition;
  const { launch, ending, spend } = state;
  const now = running ? Date.now() : state.lastAt;
  const finished = ending?.type === 'finished' && integrity === 'intact' ? ending : undefined;
  const stopped = ending?.type === 'stopped' ? ending : undefined;
  const planned = [...state.assignments.keys()];
  const all = assignmentStates(state).sort(
    (a, b) => planned.indexOf(a.record.spec.id) - planned.indexOf(b.record.spec.id),
  );
  const withMender = [...all, ...(finished || state.landings.session ? menderStates(state) : [])];
  const workers = workersOf(state, condition);
  const counts = workerCounts(workers);
  const ofLanding = landingStatus(state);
  return {
    schema: STATUS_SCHEMA,
    session_id: launch.session_id,
    run_id: launch.run_id,
    launched_at: new Date(launch.at).toISOString(),
    ...launch.plan,
    state: running ? 'running' : finished && counts.exited === 0 ? 'complete' : 'attention',
    ...counts,
    outcome: outcomeOf(state, condition),
    workers,
    group: launch.group,
    task: { id: launch.task.id, text: launch.task.text },
    phase: running ? phaseOf(state, now) : null,
    elapsed_ms: state.elapsedMs(now),
    stopped: running || finished || integrity === 'altered' ? null : (stopped?.cause ?? 'crashed'),
    stop_tail: stopped?.tail ?? null,
    withheld: stopped?.withheld,
    assignments: withMender.map((current) => assignmentStatus(state, current, condition, now)),
    messages: state.messages.all.map(({ id, text, assignment = null, to, readBy, isFollowUp }) => ({
      id,
      text,
      assignment,
      to,
      read_by: [...readBy],
      follow_up: isFollowUp,
    })),
    checks: finished?.checks ?? checksSoFar(state),
    waivers: state.waivers.map(({ assignment, reason }) => ({ assignment, reason })),
    waivable: running
      ? []
      : withMender.flatMap(({ kind, record }) => (kind !== 'submitted' && waivableOf(record)) || []),
    notices: finished ? [...(ofLanding.landing?.notices ?? []), ...finished.notices] : [],
    review: state.review?.reason || null,
    remarks: remarksOf(state),
    findings: all.flatMap(({ record }) =>
      (currentAttempt(record)?.readBack?.findings ?? []).map((finding) => ({ assignment: record.spec.id, ...finding })),
    ),
    summary: state.summary ?? null,
    result: finished?.result ?? null,
    title: finished?.result ? titleOf(state, all) : undefined,
    ...ofLanding,
    budget: budgetOf(state),
    roles: rolesOf(state),
    timeline: timelineOf(state, location, now),
    machines: state.machines.all,
    guard: {
      forwarded: spend.forwarded,
      refused: spend.refused,
      denied: spend.denied,
      audit,
      audit_path: audit === 'none' ? null : auditPath(location),
    },
    sandbox: !state.everUnconfined,
    warnings: state.warnings,
    supervisor_pid: state.supervisor.pid,
    journal_path: journalPath(location),
  };
}

/** For the live view, which has no time to ask git or to read the audit log. */
export function runningStatus(location: RunLocation, state: RunState): Status {
  return projectStatus(state, { location, integrity: 'intact', running: !state.ending, resultLost: false }, 'none');
}
