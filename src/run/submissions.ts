import type { Attempt } from '../journal/assignment-record.ts';
import { type AssignmentState, ancestorAttempts } from '../journal/assignment-state.ts';
import { messageOf } from '../journal/commit-words.ts';
import type { Entry } from '../journal/events.ts';
import { heedsLead } from '../journal/repairs.ts';
import type { RunState } from '../journal/state.ts';
import { acceptedEdits, isWaived } from '../journal/waivers.ts';
import { mayEditChecks } from '../plan/roles.ts';
import type { Rejection } from '../verify/records.ts';
import type { Submission } from '../verify/submission.ts';
import type { EffectCommit } from '../workspace/git/history.ts';

export interface SubmittedAttempt extends Submission {
  attempt: Attempt;
}

export function effectOf(state: RunState, attempt: Attempt): EffectCommit | undefined {
  const { assignment, effect } = attempt;
  const spec = state.assignments.get(assignment)?.spec;
  if (!effect || !spec?.write.length) return undefined;
  return { ...effect, message: messageOf(state, attempt) ?? '' };
}

/** The work that is submitted and not rejected, in the verifier's form. */
export function submissionsOf(state: RunState, all: readonly AssignmentState[]): SubmittedAttempt[] {
  return all
    .filter((each) => each.kind === 'submitted')
    .map(({ record, attempt }) => {
      const { spec, author } = record;
      const { findings: sound = [], unsound = [], read = [] } = attempt.readBack ?? {};
      return {
        id: spec.id,
        attempt,
        effect: effectOf(state, attempt),
        ancestors: new Set([...ancestorAttempts(state, attempt.parents)].map(({ assignment }) => assignment)),
        artifacts: author === 'user' ? spec.artifacts : [],
        mayEditChecks: mayEditChecks(state.settings, spec) || isWaived(attempt, 'checks_edited'),
        acceptedEdits: acceptedEdits(record, attempt),
        heedsLead: heedsLead(record, state.settings.max_repairs),
        findings: { sound, unsound, read },
      };
    });
}

/** The verifier names assignments, and the journal their attempts. */
export function ofAttempts(
  rejections: readonly Rejection[],
  submissions: readonly SubmittedAttempt[],
): Entry<'rejected'>['rejections'] {
  return submissions.flatMap(({ id, attempt: { attempt } }) =>
    rejections.filter(({ assignment }) => assignment === id).map((rejection) => ({ ...rejection, attempt })),
  );
}
