import { inPlanOrder } from '../plan/ordering.ts';
import type { AttemptCause, Rejection } from './records.ts';
import type { Attempt, RunState, Work } from './state.ts';

type Basis = Attempt['basis'];

/** Where an assignment stands. It follows from the journal alone, so a resume decides as the first supervisor would. */
export type Situation = { work: Work } & (
  | { kind: 'waiting'; on: string[] }
  /** An attempt is due, or with the number of the last one, still open. */
  | { kind: 'ready'; attempt: number; cause: AttemptCause; basis: Basis }
  | { kind: 'submitted'; attempt: Attempt }
  | { kind: 'rejected'; rejection: Rejection }
);

function ownSituation(work: Work, basis: Basis, maxRepairs: number): Situation {
  const last = work.attempts.at(-1);
  const next = (cause: AttemptCause): Situation => ({
    work,
    kind: 'ready',
    attempt: work.attempts.length + 1,
    cause,
    basis,
  });
  if (!last) return next('first');
  const moved = (ids: Basis): boolean => Object.keys(ids).some((id) => basis[id] !== last.basis[id]);
  // A sibling that it was put after, on being rejected, is part of the repair and no reason for a free attempt.
  const stale = moved(last.basis) || (!last.rejection && moved(basis));
  if (work.message !== undefined && (last.readBack || stale)) return next('message');
  if (stale || work.standing === 'reassigned') return next('restart');
  if (!last.readBack) return { work, kind: 'ready', attempt: last.attempt, cause: last.cause, basis };
  if (!last.rejection) return { work, kind: 'submitted', attempt: last };
  const repairs = work.attempts.filter(({ cause }) => cause === 'repair').length;
  if (!last.rejection.final && repairs < maxRepairs) return next('repair');
  return { work, kind: 'rejected', rejection: last.rejection };
}

/** Every assignment's situation, each after those that it starts from. */
export function situations(state: RunState): Situation[] {
  const works = [...state.works.values()].filter(({ standing }) => standing !== 'withdrawn');
  const known = new Map<string, Situation>();
  const ordered = inPlanOrder(
    works.map((work) => ({ id: work.spec.id, after: [...work.spec.after, ...work.follows], work })),
  );
  for (const { id, after, work } of ordered) {
    const basis: Basis = {};
    const awaited: string[] = [];
    let blocker: string | undefined;
    for (const earlier of after) {
      const before = known.get(earlier);
      const required = work.spec.after.includes(earlier);
      if (before?.kind === 'rejected') blocker ??= required ? earlier : undefined;
      else if (before?.kind === 'submitted' && (before.attempt.cleared || !required))
        basis[earlier] = before.attempt.attempt;
      else awaited.push(earlier);
    }
    if (blocker) {
      const detail = `It comes after ${blocker}, which was rejected.`;
      known.set(id, { work, kind: 'rejected', rejection: { assignment: id, reason: 'blocked', detail } });
    } else if (awaited.length > 0) known.set(id, { work, kind: 'waiting', on: awaited });
    else known.set(id, ownSituation(work, basis, state.settings.max_repairs));
  }
  return [...known.values()];
}

/** The assignments whose work is in the tree that this basis stands for. */
export function foundations(state: RunState, basis: Basis): Set<string> {
  const ids = new Set(Object.keys(basis));
  for (const id of ids) {
    for (const earlier of Object.keys(state.works.get(id)?.attempts.at(-1)?.basis ?? {})) ids.add(earlier);
  }
  return ids;
}
