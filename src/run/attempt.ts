import { rmSync, symlinkSync } from 'node:fs';
import { relative } from 'node:path';
import type { Attempt, AttemptId } from '../journal/assignment-record.ts';
import { type AssignmentState, ancestorAttempts } from '../journal/assignment-state.ts';
import { draftMessage } from '../journal/commit-words.ts';
import { refPrefix, roleLogPath, runDirectory } from '../journal/layout.ts';
import { heedsLead } from '../journal/repairs.ts';
import { workerFor } from '../plan/roles.ts';
import { listed } from '../support/text.ts';
import { checkCitations } from '../verify/citations.ts';
import { missingArtifacts } from '../verify/submission.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import type { Effect } from '../workspace/readback.ts';
import { isFollowUp } from './assignments.ts';
import { checkBase, findProjectTests } from './base-checks.ts';
import { readClaim } from './briefs/replies.ts';
import { withoutByProducts } from './by-products.ts';
import { awaitLeases, enforceLease } from './leasing.ts';
import { tellingWorker } from './live-messages.ts';
import { type Run, takeTurn } from './run.ts';
import { effectOf } from './submissions.ts';
import { withoutUnleasedLocks } from './unleased-locks.ts';
import { validateEffect } from './validate-effect.ts';
import { type OpenAttempt, workerTreeOf, workerTurn } from './worker-turn.ts';

const idOf = ({ assignment, attempt }: Attempt): AttemptId => ({ assignment, attempt });

export function startOf(
  { state, history }: Pick<Run, 'state' | 'history'>,
  parents: Attempt['parents'],
): Promise<Snapshot> {
  return history.compose([...ancestorAttempts(state, parents)].flatMap((attempt) => effectOf(state, attempt) ?? []));
}

async function runWorker(run: Run, open: OpenAttempt, interrupted: boolean): Promise<void> {
  const { journal, location } = run;
  const id = idOf(open.attempt);
  const job = workerTurn(run, open, interrupted);
  const roleLog = roleLogPath(location, open.attempt.role);
  rmSync(roleLog, { force: true });
  symlinkSync(relative(runDirectory(location), job.logPath), roleLog);

  const result = await tellingWorker(run, open.attempt.role, id, (onStarted) =>
    takeTurn(run, job, (thread) => {
      if (thread !== job.thread?.id || job.thread.switched) journal.record({ type: 'thread_opened', ...id, thread });
      onStarted();
    }),
  );
  if (result.ending === 'finished')
    return journal.record({ type: 'turn_ended', ...id, claim: readClaim(result.message) });
  const { detail, tail, final } = result;
  const failure = { assignment: id.assignment, reason: 'agent_failed' as const, detail, tail, final };
  journal.record({ type: 'turn_ended', ...id, failure });
}

/** Commits an effect and keeps it under a ref. Returns the tree that the worker left. */
export async function pinEffect(
  { state, journal, history, location }: Run,
  open: OpenAttempt,
  effect: Effect,
): Promise<Snapshot> {
  const { record, attempt, start } = open;
  const { spec } = record;
  if (!effect.fits) return start;
  const { changes, dropped } = effect;
  if (dropped.length > 0) {
    journal.warn(
      'ignored_files',
      `${spec.id} wrote ${listed(dropped)}, which git does not track here and the result leaves out. Name a file under artifacts to keep it.`,
    );
  }
  if (changes.length === 0 && !attempt.effect) return start;
  const ref = `${refPrefix(location.id)}effects/${spec.id}/${attempt.attempt}`;
  const date = attempt.effect?.date ?? Math.floor(Date.now() / 1000);
  const draft = { changes, date, message: draftMessage(state, attempt, changes) };
  const end = await history.pin(start, draft, ref);
  if (end.commit !== attempt.effect?.commit)
    journal.record({ type: 'effect_pinned', ...idOf(attempt), ref, commit: end.commit, ...draft });
  return end;
}

/** Agents like to tick their item off, and a wave's source is the user's alone to write. */
function withoutBacklog({ state }: Run, effect: Effect): Effect {
  if (!effect.fits) return effect;
  return { ...effect, changes: effect.changes.filter(({ path }) => path !== state.settings.backlog_file) };
}

async function readBack(run: Run, open: OpenAttempt): Promise<void> {
  const { journal, history, executor } = run;
  const { record, attempt, start } = open;
  const { effect: found, cwd } = await executor.readBack(workerTreeOf(open));
  const effect = await withoutByProducts(run, open, await withoutUnleasedLocks(run, open, withoutBacklog(run, found)));
  const end = await pinEffect(run, open, effect);
  const citations = await checkCitations(history, { start, end }, attempt.turn?.claim, cwd);
  // An effect that is too large has no commit, so its files stay for the repair.
  if (effect.fits) await executor.discard(record.spec.id);
  const rejection = validateEffect({
    spec: record.spec,
    author: record.author,
    heedsLead: heedsLead(record, run.state.settings.max_repairs),
    changesOptional: record.changesOptional,
    turn: attempt.turn,
    effect,
    missingArtifacts: await missingArtifacts(history, record.spec.artifacts, end),
    citations,
    enforceLease: (paths) => enforceLease(run, open, paths),
  });
  const { sound: findings, unsound, read } = citations;
  journal.record({ type: 'read_back', ...idOf(attempt), findings, unsound, read, rejection });
}

/** A follow-up may have come while the run was going, after the leases were taken and the base was checked. */
async function prepareFollowUp(run: Run): Promise<void> {
  await awaitLeases(run);
  if (await findProjectTests(run)) await checkBase(run);
  run.journal.enter('working');
}

/** Takes one attempt from wherever the journal left it to its readback. */
export async function runAttempt(
  run: Run,
  due: Extract<AssignmentState, { kind: 'ready' }>,
  role: string,
): Promise<void> {
  const { state, journal } = run;
  const { record, cause, parents } = due;
  const id = { assignment: record.spec.id, attempt: due.attempt };
  if (isFollowUp(id.assignment)) await prepareFollowUp(run);
  const start = await startOf(run, parents);
  const stopped = state.attempt(id);
  const needsTurn = !stopped?.turn;
  if (needsTurn) {
    const { backend } = workerFor(state.settings, record.spec);
    journal.record({ type: 'attempt_started', ...id, cause, role, backend, start: start.commit, parents });
  }
  const open = { record, attempt: state.attempt(id) as Attempt, start };
  if (needsTurn) await runWorker(run, open, stopped !== undefined);
  await readBack(run, open);
}

/** Pins what the workers that were stopped had done. Their files stay, for the resume. */
export async function pinOpenWork(run: Run): Promise<void> {
  const pinning = [...run.state.assignments.values()].map(async (record) => {
    const attempt = record.attempts.at(-1);
    if (!attempt || attempt.readBack) return;
    const open = { record, attempt, start: await startOf(run, attempt.parents) };
    const effect = await run.executor.salvage(workerTreeOf(open));
    if (effect) await pinEffect(run, open, effect);
  });
  // What cannot be pinned, on a full disk, is still in its workspace.
  await Promise.allSettled(pinning);
}
