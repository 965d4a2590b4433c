import { rmSync, symlinkSync } from 'node:fs';
import { relative } from 'node:path';
import { PLACEHOLDERS } from '../agents/placeholders.ts';
import { type AssignmentState, ancestorAttempts } from '../journal/assignment-state.ts';
import { attemptLogPath, refPrefix, roleLogPath, runDirectory } from '../journal/layout.ts';
import type { AssignmentRecord, Attempt } from '../journal/state.ts';
import { coveredBy } from '../plan/paths.ts';
import { workerFor } from '../plan/roles.ts';
import { listed } from '../support/text.ts';
import { checkCitations } from '../verify/citations.ts';
import { inspect } from '../verify/inspect.ts';
import { effectOf } from '../verify/submission.ts';
import type { Change } from '../workspace/git/change.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import type { Effect } from '../workspace/readback.ts';
import { commitMessage } from '../workspace/result/commit-message.ts';
import type { Workspace } from '../workspace/workspaces.ts';
import { claimSchema, readClaim } from './briefs/replies.ts';
import { continuationBrief, workerBrief } from './briefs/worker.ts';
import { enforceLease } from './leasing.ts';
import { type Run, takeTurn } from './run.ts';

function startOf({ state, history }: Run, parents: Attempt['parents']): Promise<Snapshot> {
  return history.compose([...ancestorAttempts(state, parents)].flatMap((attempt) => effectOf(state, attempt) ?? []));
}

/** A worker's earlier changes, sorted into those that it goes on from and those that no longer fit or were never its own. */
function earlierChanges(
  work: AssignmentRecord,
  start: Snapshot,
): { commit: string; carried: Change[]; lost: string[] } {
  const source = work.attempts.findLast(
    ({ effect, readBack, rejection }) => effect || (readBack && rejection?.reason !== 'too_large'),
  );
  const { commit = '', changes = [] } = source?.effect ?? {};
  const isLeased = source === work.attempts.at(-1) ? () => true : coveredBy(work.spec.write);
  const fits = ({ path, before }: Change): boolean => isLeased(path) && start.entry(path) === before;
  return {
    commit,
    carried: changes.filter(fits),
    lost: changes.filter((change) => !fits(change)).map(({ path }) => path),
  };
}

async function turnOf(
  run: Run,
  work: AssignmentRecord,
  attempt: Attempt,
  workspace: Workspace,
  interrupted: boolean,
): Promise<void> {
  const { state, journal, location } = run;
  const { id: assignment, write, max_tokens } = work.spec;
  const { commit, lost } = earlierChanges(work, workspace.snapshot);
  const others = [...state.assignments.values()].flatMap((other) =>
    other === work ? [] : (other.attempts.at(-1)?.effect?.commit.slice(0, 12) ?? []),
  );
  const more = interrupted || attempt.attempt > 1 || attempt.message !== undefined;
  const continuation = more
    ? continuationBrief(work, attempt, {
        interrupted,
        others,
        lost: lost.length > 0 ? { commit, paths: lost } : undefined,
      })
    : '';
  const thread = work.attempts.findLast((each) => each.thread)?.thread;
  const id = { assignment, attempt: attempt.attempt };
  const whole = `${workerBrief(state, work)}\n${continuation}`;
  const logPath = attemptLogPath(location, assignment, attempt.attempt);
  rmSync(roleLogPath(location, attempt.role), { force: true });
  symlinkSync(relative(runDirectory(location), logPath), roleLogPath(location, attempt.role));

  const result = await takeTurn(run, workspace, {
    ...workerFor(state.settings, work.spec),
    caller: { role: attempt.role, assignment, attempt: attempt.attempt },
    access: write.length > 0 || attempt.backend === 'command' ? 'write' : 'read',
    prompt: thread ? continuation : whole,
    thread: thread ? { id: thread, promptAfresh: whole } : undefined,
    replySchema: claimSchema,
    allowance: max_tokens === undefined ? undefined : max_tokens - state.spend.counted({ assignment }),
    logPath,
    onThread: (opened) => opened !== thread && journal.record({ type: 'thread_opened', ...id, thread: opened }),
  });
  if (result.ending === 'finished')
    return journal.record({ type: 'turn_ended', ...id, claim: readClaim(result.message) });
  const { detail, tail, final } = result;
  journal.record({
    type: 'turn_ended',
    ...id,
    failure: { assignment, reason: 'agent_failed', detail, tail, final },
  });
}

/** Reads a workspace back, and pins what changed in it to a ref. */
async function pin(
  run: Run,
  { spec }: AssignmentRecord,
  attempt: Attempt,
  start: Snapshot,
): Promise<{ effect: Effect; end: Snapshot }> {
  const { journal, history, workspaces, location } = run;
  const placeholders = attempt.backend === 'command' ? [] : PLACEHOLDERS;
  const effect = await workspaces.readBack(spec.id, { start, artifacts: spec.artifacts, placeholders });
  if (effect.fits && effect.dropped.length > 0) {
    journal.warn(
      'ignored_files',
      `${spec.id} wrote ${listed(effect.dropped)}, which git does not track here and the result leaves out. Name a file under artifacts to keep it.`,
    );
  }
  if (!effect.fits || (effect.changes.length === 0 && !attempt.effect)) return { effect, end: start };
  const { changes } = effect;
  const ref = `${refPrefix(location.id)}effects/${spec.id}/${attempt.attempt}`;
  const date = attempt.effect?.date ?? Math.floor(Date.now() / 1000);
  const end = await history.pin(start, { changes, date, message: commitMessage(spec, location.id) }, ref);
  if (end.commit !== attempt.effect?.commit)
    journal.record({
      type: 'effect_pinned',
      assignment: spec.id,
      attempt: attempt.attempt,
      ref,
      commit: end.commit,
      date,
      changes,
    });
  return { effect, end };
}

/** Takes one attempt from wherever the journal left it to its readback. */
export async function workOn(
  run: Run,
  { work, attempt: number, cause, parents }: Extract<AssignmentState, { kind: 'ready' }>,
  role: string,
): Promise<void> {
  const { state, journal, history, workspaces, stages } = run;
  const assignment = work.spec.id;
  const start = await startOf(run, parents);
  const open = work.attempts[number - 1];
  if (!open?.turn) {
    const { backend } = workerFor(state.settings, work.spec);
    journal.record({
      type: 'attempt_started',
      assignment,
      attempt: number,
      cause,
      role,
      backend,
      start: start.commit,
      parents,
    });
  }
  const attempt = work.attempts[number - 1] as Attempt;

  await stages.use(start, async (stage) => {
    const workspace = await workspaces.forWorker(assignment, stage.workspace, () =>
      history.withChanges(start, earlierChanges(work, start).carried),
    );
    if (!attempt.turn) await turnOf(run, work, attempt, workspace, open !== undefined);
    const turn = attempt.turn as NonNullable<Attempt['turn']>;
    const { effect, end } = await pin(run, work, attempt, start);
    const citations = await checkCitations(history, { start, end }, turn.claim, workspaces.cwd(workspace));
    if (effect.fits) workspace.tree.discard();
    const rejection = inspect({
      spec: work.spec,
      turn,
      effect,
      end,
      citations,
      trespass: (paths) => enforceLease(run, work, paths),
    });
    const { sound: findings, unsound, read } = citations;
    journal.record({ type: 'read_back', assignment, attempt: number, findings, unsound, read, rejection });
  });
}

/** Pins what the workers that were stopped had done. Their workspaces stay, for the resume. */
export async function pinOpenWork(run: Run): Promise<void> {
  const pinning = [...run.state.assignments.values()].map(async (work) => {
    const attempt = work.attempts.at(-1);
    if (!attempt || attempt.readBack || !run.workspaces.isKept(work.spec.id, attempt.start)) return;
    await pin(run, work, attempt, await startOf(run, attempt.parents));
  });
  // What cannot be pinned, on a full disk, is still in its workspace.
  await Promise.allSettled(pinning);
}
