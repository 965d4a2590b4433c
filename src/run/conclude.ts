import { type AssignmentState, assignmentStates } from '../journal/assignment-state.ts';
import { checksSoFar } from '../journal/check-reports.ts';
import type { RunEvent } from '../journal/events.ts';
import { refPrefix } from '../journal/layout.ts';
import { reviewerOf } from '../plan/roles.ts';
import { proposedSetup } from '../verify/check-files/dependencies.ts';
import { type Evidence, uninstalledIn } from '../verify/examine.ts';
import { explain, type Grounds } from '../verify/explain.ts';
import type { CheckReport, Proof, Verdict } from '../verify/records.ts';
import { type Submission, treeReader } from '../verify/submission.ts';
import { type Facts, isSound, verdictOf } from '../verify/verdict.ts';
import type { Result } from '../workspace/result/publish.ts';
import { publish } from '../workspace/result/publish.ts';
import type { Run } from './run.ts';

export type Conclusion = Omit<Extract<RunEvent, { type: 'finished' }>, 'audit' | 'summary'>;

function proofOf({ id, attempt }: Submission, { uninstalled, provenBy }: Evidence): Proof | undefined {
  if (uninstalled.has(id)) return undefined;
  if (provenBy.has(id)) return 'check';
  return attempt.review === 'accepted' ? 'review' : undefined;
}

function finalChecks({ state }: Run, evidence: Evidence | undefined): CheckReport[] {
  return checksSoFar(state).map((report) => {
    const found = evidence?.checks.find(
      ({ command, assignment }) => command === report.command && assignment === report.assignment,
    );
    if (!found) return report;
    return {
      ...report,
      result: found.result.state,
      log_path: found.result.log_path,
      tail: found.result.tail || undefined,
    };
  });
}

/** Work that fails a check may only lack the dependencies that it declares, so that counts too. */
async function uninstalledDependencies(
  run: Run,
  all: readonly AssignmentState[],
  evidence: Evidence | undefined,
): Promise<Grounds['uninstalled']> {
  const { history } = run;
  const failing = all.flatMap((each) =>
    each.kind === 'rejected' && each.rejection.reason === 'check_failed'
      ? (each.work.attempts.at(-1)?.effect?.changes ?? [])
      : [],
  );
  const declared = await uninstalledIn(run, await history.withChanges(history.base, failing));
  const files = [...new Set([...(evidence?.uninstalled.values() ?? []), declared].flat())];
  return files.length > 0 ? { files, setup: await proposedSetup(files, treeReader(history, history.base)) } : undefined;
}

async function publishResult(
  { state, repository, location: { id } }: Run,
  evidence: Evidence | undefined,
  verdict: Verdict,
): Promise<Result | null> {
  if (!evidence?.pieces.some(({ effect }) => effect)) return null;
  const { base, publishes } = state.launch;
  const { commit } = evidence.result;
  const branch =
    publishes && isSound(verdict) && !base.uncommitted
      ? { name: state.settings.branch ?? `fak/${id}`, otherwise: `fak-${id}` }
      : undefined;
  const ref = await publish(repository, {
    commit,
    pin: `${refPrefix(id)}result`,
    branch,
    earlier: state.finished?.result,
  });
  return { ref, commit, base: base.commit };
}

/** Draws the verdict from the evidence, and publishes the very commit that the checks ran on. */
export async function conclude(run: Run, evidence: Evidence | undefined): Promise<Conclusion> {
  const { state, location } = run;
  const { settings } = state;
  const all = assignmentStates(state);
  const pieces = new Map(evidence?.pieces.map((piece) => [piece.id, piece]));
  const checks = finalChecks(run, evidence);
  const facts: Facts = {
    reviewer: reviewerOf(settings) !== undefined,
    checks,
    assignments: all.map(({ work: { spec } }) => {
      const piece = pieces.get(spec.id);
      const proof = piece && evidence && proofOf(piece, evidence);
      return {
        id: spec.id,
        accepted: piece !== undefined,
        proof,
        reviewerAccepted: piece?.attempt.review === 'accepted',
      };
    }),
  };
  const verdict = verdictOf(facts);
  const result = await publishResult(run, evidence, verdict);
  const outcome = explain({
    ...facts,
    run: location,
    settings,
    verdict,
    checks,
    evidence,
    result,
    rejections: all.flatMap((each) => (each.kind === 'rejected' ? [each.rejection] : [])),
    uninstalled: await uninstalledDependencies(run, all, evidence),
  });
  const proofs = Object.fromEntries(facts.assignments.flatMap(({ id, proof }) => (proof ? [[id, proof]] : [])));
  return { type: 'finished', outcome, result, proofs, checks };
}
