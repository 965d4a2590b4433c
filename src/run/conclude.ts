import { currentAttempt } from '../journal/assignment-record.ts';
import { type AssignmentState, assignmentStates } from '../journal/assignment-state.ts';
import { checksSoFar } from '../journal/check-reports.ts';
import type { RunEvent } from '../journal/events.ts';
import { refPrefix } from '../journal/layout.ts';
import type { RunState } from '../journal/state.ts';
import { isWaived } from '../journal/waivers.ts';
import { reviewerOf } from '../plan/roles.ts';
import { readRun } from '../status/read.ts';
import { listed } from '../support/text.ts';
import { checkName } from '../verify/checks.ts';
import { installFlags, reasonFor, unmetIn, withUpdatedLocks } from '../verify/dependencies.ts';
import type { Verdict } from '../verify/records.ts';
import { missingArtifacts } from '../verify/submission.ts';
import { decides, type Facts, holds, isSound, proofOf, verdictOf } from '../verify/verdict.ts';
import type { Evidence } from '../verify/verify.ts';
import { type Publication, publish, type Result } from '../workspace/result/publish.ts';
import { explain, type FinishedRun } from './explain.ts';
import type { Run } from './run.ts';
import { isForWantOfInstall } from './uninstalled.ts';

export type Conclusion = Omit<Extract<RunEvent, { type: 'finished' }>, 'audit' | 'summary'>;

/** Work that fails a check may only lack the dependencies that it declares, so that counts too. */
async function uninstalledDependencies(
  run: Run,
  all: readonly AssignmentState[],
  evidence: Evidence | undefined,
): Promise<FinishedRun['uninstalled']> {
  const { history, verifier } = run;
  const failing = all.flatMap((each) =>
    each.kind === 'rejected' && each.rejection.reason === 'check_failed'
      ? (currentAttempt(each.record)?.effect?.changes ?? [])
      : [],
  );
  const tree = await withUpdatedLocks(verifier, await history.withChanges(history.base, failing), 0);
  const unmet = [...(evidence?.uninstalled.values() ?? []), await unmetIn(verifier, tree, [])].flat();
  return unmet.length > 0 ? { reason: reasonFor(unmet), flags: installFlags(unmet, verifier.settings) } : undefined;
}

/** What the lead asked for and the result lacks. */
async function unmetByLead(
  { history }: Run,
  all: readonly AssignmentState[],
  { checks, result }: Evidence,
): Promise<string[]> {
  const leads = all.filter(({ kind, record }) => kind === 'submitted' && record.author === 'lead');
  const files = leads.flatMap(({ record }) => record.spec.artifacts);
  const missing = await missingArtifacts(history, files, result);
  const failing = checks.filter((check) => !decides(check) && !holds(check));
  return [
    ...failing.map(({ command }) => `The lead's check ${checkName(command)} does not pass on the result.`),
    ...(missing.length > 0 ? [`The lead asked for ${listed(missing)}, which the result lacks.`] : []),
  ];
}

/** The branch that a run's result gets if it is sound. */
export function branchFor({ launch, settings }: RunState): Publication['branch'] {
  const { run_id: id, base, publishes } = launch;
  return publishes && !base.uncommitted ? { name: settings.branch ?? `fak/${id}`, otherwise: `fak-${id}` } : undefined;
}

/** A rival that goes on after it was chosen keeps its contest's branch. */
function branchOwner({ state, location }: Run): RunState {
  const { rival, rival_of: id } = state.launch.group ?? {};
  const contest = id ? readRun({ ...location, id }).state : undefined;
  // One that only came closest has to win like any other, if the contest is taken up again.
  const choice = contest?.choice?.won || contest?.ending?.type === 'finished' ? contest.choice : undefined;
  return contest && choice?.rival === rival ? contest : state;
}

async function publishResult(run: Run, evidence: Evidence | undefined, verdict: Verdict): Promise<Result | null> {
  if (!evidence?.submissions.some(({ effect }) => effect)) return null;
  const { state, repository } = run;
  const { run_id: id, base } = state.launch;
  const { commit } = evidence.result;
  const branch = isSound(verdict) ? branchFor(branchOwner(run)) : undefined;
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
  const checks = checksSoFar(state);
  const reviewer = reviewerOf(settings) !== undefined;
  const facts: Facts = {
    reviewer,
    requiredProof: settings.require_proof,
    checks,
    assignments: all.map((each) => {
      const { id } = each.record.spec;
      const accepted = each.kind === 'submitted' && evidence !== undefined;
      // A reviewer sees each tree anew. Once it is turned off, what it said may be about another tree.
      const reviewerAccepted = reviewer && accepted && each.attempt.review === 'accepted';
      const reviewWaived = accepted && isWaived(each.attempt, 'review_rejected');
      const proof = accepted ? proofOf(id, evidence, reviewerAccepted) : undefined;
      const blocked = each.kind === 'rejected' && each.rejection.reason === 'blocked';
      const lacksInstall = each.kind === 'rejected' && isForWantOfInstall(each.rejection);
      return { id, accepted, reviewerAccepted, reviewWaived, proof, blocked, lacksInstall };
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
    rejected: all.filter((each) => each.kind === 'rejected'),
    rejections: all.flatMap((each) => (each.kind === 'rejected' ? [each.rejection] : [])),
    waivers: state.waivers,
    uninstalled: await uninstalledDependencies(run, all, evidence),
  });
  const proofs = Object.fromEntries(facts.assignments.flatMap(({ id, proof }) => (proof ? [[id, proof]] : [])));
  const notices = evidence
    ? [...(await unmetByLead(run, all, evidence)), ...evidence.notices, ...evidence.diffNotices]
    : [];
  return { type: 'finished', outcome, result, proofs, checks, notices, proof_tests: evidence?.proofTests };
}
