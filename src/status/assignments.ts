import { currentAttempt } from '../journal/assignment-record.ts';
import type { AssignmentState } from '../journal/assignment-state.ts';
import { messageOf } from '../journal/commit-words.ts';
import { attemptLogPath } from '../journal/layout.ts';
import type { RunState } from '../journal/state.ts';
import { modelOf } from '../journal/summary.ts';
import { listed } from '../support/text.ts';
import { currentAction } from './log-facts.ts';
import type { RunCondition } from './outcome.ts';
import type { AssignmentStatus } from './schema.ts';

function progressOf(
  current: AssignmentState,
  { location, running }: RunCondition,
): Pick<AssignmentStatus, 'state' | 'action'> {
  const { spec, attempts } = current.record;
  const whileRunning = (action: string | undefined): string | null => (running && action) || null;
  switch (current.kind) {
    case 'rejected':
      return { state: 'rejected', action: null };
    case 'submitted':
      return { state: 'accepted', action: whileRunning('so far; no proof until the verdict') };
    case 'waiting':
      return { state: 'queued', action: whileRunning(`after ${listed(current.on, 3)}`) };
    case 'ready':
      if (current.attempt > attempts.length)
        return { state: 'queued', action: whileRunning(attempts.length > 0 ? current.cause : undefined) };
      if (!running) return { state: 'stopped', action: null };
      return {
        state: 'working',
        action: currentAction(attemptLogPath(location, spec.id, current.attempt)) ?? 'starting',
      };
  }
}

export function assignmentStatus(
  state: RunState,
  current: AssignmentState,
  condition: RunCondition,
  now: number,
): AssignmentStatus {
  const { spec, attempts } = current.record;
  const last = current.kind === 'submitted' ? current.attempt : currentAttempt(current.record);
  const rejection = current.kind === 'rejected' ? current.rejection : undefined;
  const effect = last?.readBack && !rejection ? last.effect : attempts.findLast((attempt) => attempt.effect)?.effect;
  const proofs = state.ending?.type === 'finished' && condition.integrity === 'intact' ? state.ending.proofs : {};
  const mendersProof = current.record === state.mender ? state.landings.latestMended?.proof : undefined;
  const periods = state.busy.all.filter(({ attempt }) => attempt?.assignment === spec.id);
  return {
    id: spec.id,
    text: spec.text,
    write: spec.write,
    after: spec.after,
    role_id: last?.role ?? null,
    attempts: attempts.length,
    ...progressOf(current, condition),
    reason: rejection?.reason ?? null,
    detail: rejection?.detail ?? null,
    tail: rejection?.tail ?? null,
    proof: Object.hasOwn(proofs, spec.id) ? (proofs[spec.id] ?? null) : (mendersProof ?? null),
    claim: last?.turn?.claim ?? null,
    changed: (last?.readBack ? last.effect : effect)?.changes.map(({ path }) => path) ?? [],
    ref: effect?.ref ?? null,
    commit: effect?.commit ?? null,
    commit_message:
      current.kind === 'submitted' && spec.write.length > 0 ? messageOf(state, current.attempt) : undefined,
    backend: last?.backend ?? null,
    model: (last && modelOf(state, last)) ?? null,
    counted_tokens: state.spend.counted({ assignment: spec.id }),
    elapsed_ms: periods.reduce((sum, { from, until = now }) => sum + until - from, 0),
  };
}
