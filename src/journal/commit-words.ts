import type { Change } from '../workspace/git/change.ts';
import { UNKNOWN_AUTHOR } from '../workspace/git/repository.ts';
import { commitMessage, messageParts } from '../workspace/result/commit-message.ts';
import { styleOf } from '../workspace/result/commit-style.ts';
import { asSubject, openingOf, type SubjectContext, subjectOfChanges } from '../workspace/result/commit-subject.ts';
import type { Attempt } from './assignment-record.ts';
import type { AssignmentState } from './assignment-state.ts';
import type { RunState } from './state.ts';

function contextFor({ launch, assignments, messages }: RunState, changes: readonly Change[]): SubjectContext {
  const written = [...assignments.values()].filter(({ author }) => author === 'user').map(({ spec }) => spec);
  // Anyone may have written an item of a backlog.
  const given = launch.group?.item === undefined ? [launch.task, ...written] : [];
  const userWords = [...given, ...messages.all].map(({ text }) => text).join('\n');
  return { style: launch.commit_style ?? styleOf([]), changes, userWords };
}

/** The latest message that the worker wrote for exactly these changes. A turn that changed nothing may give none. */
function proposedFor(state: RunState, attempt: Attempt, changes: readonly Change[]): string | undefined {
  const earlier = state.recordOf(attempt.assignment)?.attempts.slice(0, attempt.attempt - 1) ?? [];
  const same = earlier.filter(({ effect }) => JSON.stringify(effect?.changes) === JSON.stringify(changes));
  return [...same, attempt].map(({ turn }) => turn?.claim?.commit?.trim()).findLast(Boolean);
}

/**
 * The message for a commit of these changes, which are all that the attempt's assignment has made. It comes from the
 * worker's own turn: asking for one after the checks would cost tokens, and change the commit that was checked.
 */
export function draftMessage(state: RunState, attempt: Attempt, changes: readonly Change[]): string {
  const { run_id, author, worktree } = state.launch;
  return commitMessage({
    ...contextFor(state, changes),
    proposed: proposedFor(state, attempt, changes)?.replaceAll(`${worktree}/`, ''),
    assignment: { id: attempt.assignment, text: state.assignments.get(attempt.assignment)?.spec.text ?? '' },
    run: run_id,
    signer: author === UNKNOWN_AUTHOR ? undefined : author,
  });
}

/** The message of the commit that holds the attempt's effect. The journal keeps it, so a resume makes the same commit. */
export function messageOf(state: RunState, attempt: Attempt): string | undefined {
  const { effect } = attempt;
  return effect && (effect.message ?? draftMessage(state, attempt, effect.changes));
}

/** One line for all the commits of the result, in the style of a subject. */
export function titleOf(state: RunState, all: readonly AssignmentState[]): string | undefined {
  const changing = all.filter(({ record }) => record.spec.write.length > 0);
  const accepted = changing.flatMap((each) => (each.kind === 'submitted' && each.attempt.effect ? [each.attempt] : []));
  const [first] = accepted;
  if (!first) return undefined;
  if (accepted.length === 1) return messageParts(messageOf(state, first) ?? '').subject;
  const byPath = new Map(accepted.flatMap(({ effect }) => effect?.changes ?? []).map((each) => [each.path, each]));
  const context = contextFor(state, [...byPath.values()]);
  const wasReviewed = state.review?.rejections.length === 0 && accepted.every(({ review }) => review === 'accepted');
  // The task describes the result only if all of it was done.
  const isWhole = accepted.length === changing.length;
  return (
    asSubject((wasReviewed && state.review?.title) || '', context) ??
    asSubject(isWhole ? openingOf(state.launch.task.text) : '', context) ??
    subjectOfChanges(context)
  );
}
