import type { Entry } from '../../journal/events.ts';
import { reviewerOf } from '../../plan/roles.ts';
import type { Run } from '../../run/run.ts';
import { listed, oneLine } from '../../support/text.ts';
import { findEdits, pathsOf } from '../../verify/check-file-edits.ts';
import { isNamedAsTest } from '../../verify/check-files/names.ts';
import { checkName } from '../../verify/checks.ts';
import { dependencyFiles } from '../../verify/dependency-files.ts';
import type { CheckReport, Rejection } from '../../verify/records.ts';
import { soleSubmission } from '../../verify/submission.ts';
import { decides, proofOf } from '../../verify/verdict.ts';
import { type Evidence, verify } from '../../verify/verify.ts';
import type { Change } from '../../workspace/git/change.ts';
import { changesBetween } from '../../workspace/git/diff.ts';
import type { EffectCommit } from '../../workspace/git/history.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import { filesWithMarkers, lostChanges, type MendedFile } from './branch-changes.ts';
import type { FinishedRun } from './finished-run.ts';
import { declaredBy, effectOn, type Fault, namesIn, recheck, unapproved } from './recheck.ts';

type Refusal = Omit<Rejection, 'assignment'>;

/** One of `rejection`, `doubt` and `evidence` is there. */
export interface Judgement {
  rejection?: Refusal;
  doubt?: Fault;
  evidence?: Evidence;
  checks?: CheckReport[];
}

async function mendedFiles(
  { history, repository }: Run,
  { from, to, changes, conflicts }: Entry<'mending_assigned'>,
  tree: Snapshot,
): Promise<{ files: MendedFile[]; deleted: Change['after'][] }> {
  const tip = history.base;
  const [ofBranch, ofWork, merged] = await Promise.all([
    changesBetween(repository, from, tip.commit),
    changesBetween(repository, from, to),
    history.withChanges(tip, changes),
  ]);
  const forks = new Map(ofBranch.map(({ path, before }) => [path, before]));
  const works = new Map(ofWork.map(({ path, after }) => [path, after]));
  const paths = new Set([...conflicts, ...[...changes, ...tree.changesFromBase()].map(({ path }) => path)]);
  const files = [...paths].map((path): MendedFile => {
    const fork = forks.has(path) ? forks.get(path) : tip.entry(path);
    const work = works.has(path) ? works.get(path) : fork;
    const hadConflict = conflicts.includes(path);
    return {
      path,
      hadConflict,
      fork,
      work,
      tip: tip.entry(path),
      merged: merged.entry(path),
      mended: tree.entry(path),
    };
  });
  return {
    files: files.filter((file) => file.hadConflict || file.mended !== file.merged),
    deleted: ofBranch.flatMap(({ before, after }) => (after ? [] : [before])),
  };
}

/**
 * The worker may change a test file only where the work had changed it too, and then the tip's tests must pass as they
 * were. Only the user's waiver allows more: they wrote those tests after they gave the task.
 */
async function editedChecks(
  { verifier, history }: Run,
  finishedRun: FinishedRun,
  files: readonly MendedFile[],
  { submissions, result, checks, proofs }: Evidence,
): Promise<Refusal | undefined> {
  const { onto } = finishedRun;
  const finding = checks
    .filter(decides)
    .map(({ command, tests }) => findEdits(verifier, submissions, result, { command, testsAreRead: tests !== null }));
  const byCheck = await Promise.all(finding);
  // A script that a check executes may be the product, and a new test may be harmless. In a run, proof or a review decides.
  const doubtful = new Set(byCheck.flatMap(({ scripts, addedTests }) => pathsOf([...scripts, ...addedTests])));
  const unexplained = files.filter(({ path }) => doubtful.has(path)).map(({ path }) => path);
  if (unexplained.length > 0 && proofs.size === 0 && !verifier.hasReviewer)
    return {
      reason: 'checks_edited',
      detail: `The checks may pass only because of its changes to ${listed(unexplained)}.`,
    };
  const ofChecks = new Set(byCheck.flatMap(({ edits }) => pathsOf(edits)));
  const edited = files.filter(
    ({ path, tip, mended }) => mended !== tip && (ofChecks.has(path) || (tip && isNamedAsTest(path))),
  );
  const forbidden = edited
    .filter(({ hadConflict, merged, tip }) => !hadConflict && merged === tip)
    .map(({ path }) => path);
  if (forbidden.length > 0)
    return {
      reason: 'checks_edited',
      detail: `It edits ${listed(forbidden)}, and the checks of ${onto} must stay as they are.`,
    };
  if (edited.length === 0) return undefined;

  const isEdited = ({ path }: Change): boolean => edited.some((file) => file.path === path);
  const all = result.changesFromBase();
  const rest = all.filter((change) => !isEdited(change));
  const parts = [
    ...(rest.length > 0 ? [soleSubmission('the work', await effectOn(history, rest), true)] : []),
    soleSubmission('the tests', await effectOn(history, all.filter(isEdited)), false),
  ];
  const strict = { ...verifier, hasReviewer: false, lockRefs: undefined };
  const found = await verify(strict, parts, declaredBy([finishedRun]).filter(decides), { rejectionsOnly: true });
  const lists = found.checks.flatMap((check) => (['rewritten', 'lost'] as const).map((list) => ({ check, list })));
  const wasApproved =
    lists.some(({ check, list }) => check.tests?.[list].length) &&
    lists.every(({ check, list }) => unapproved([finishedRun], check, list).length === 0);
  const rejection = found.rejections.find(({ unless }) => !(unless === 'approved' && wasApproved));
  return rejection && { reason: 'checks_edited', detail: rejection.detail, tail: rejection.tail };
}

/** A test that proved the work, in a file that the worker changed, has to fail without the work as before. */
function weakenedProof(
  { proofTests }: FinishedRun,
  files: readonly MendedFile[],
  evidence: Evidence,
): string | undefined {
  const proving = new Set(evidence.proofTests.flatMap(({ tests }) => tests));
  for (const { command, tests } of proofTests) {
    const weak = tests.filter((name) => !proving.has(name) && files.some(({ path }) => name.startsWith(`${path}: `)));
    if (weak.length > 0)
      return `Under ${checkName(command)}, ${namesIn(weak)} no longer fails without the work, so it proves nothing.`;
  }
  return undefined;
}

/** All that mended work answers to, but for the reviewer. What needs no check comes first. */
export async function judgeMending(
  run: Run,
  finishedRun: FinishedRun,
  {
    mending,
    effect,
    editsAreWaived,
  }: { mending: Entry<'mending_assigned'>; effect: EffectCommit; editsAreWaived: boolean },
): Promise<Judgement> {
  const { history, verifier, state } = run;
  const { onto } = finishedRun;
  const fail = (detail: string): Judgement => ({ rejection: { reason: 'check_failed', detail } });
  const tree = await history.compose([effect]);
  const { files, deleted } = await mendedFiles(run, mending, tree);
  const marked = await filesWithMarkers(history.blobs, files);
  if (marked.length > 0) return fail(`It leaves the conflict in ${listed(marked)} unresolved.`);

  // A package manager writes a lock file anew, and the check of the dependencies answers for that.
  const lockFiles = (await dependencyFiles(history, tree)).filter((path) => /lock|\.sum$/i.test(path));
  const lost = await lostChanges(
    history.blobs,
    files.filter(({ path }) => !lockFiles.includes(path)),
    deleted,
  );
  const sentences = lost.map(({ path, what }) => `To land on ${onto}, the work in ${oneLine(path)} ${what}.`);
  // In a conflict one side may have to go, and only a reviewer can say that it is the right one.
  const hasReviewer = reviewerOf(state.settings) !== undefined;
  const refused = lost.find(({ isDropped, hadConflict }) => isDropped && !(hadConflict && hasReviewer));
  if (refused) return fail(`In ${oneLine(refused.path)} it ${refused.what}. The changes of ${onto} have to stay.`);

  const { id } = mending.spec;
  const { faults, checks, evidence } = await recheck(verifier, [finishedRun], { id, effect, withProof: true });
  const failure = faults.find(({ kind }) => kind === 'failure');
  if (failure) {
    const unless = failure.remedy ? 'failing_allowed' : undefined;
    return { rejection: { reason: 'check_failed', detail: failure.detail, tail: failure.tail, unless }, checks };
  }
  const doubt = faults.find(({ kind }) => kind === 'doubt');
  if (doubt) return { doubt, checks };
  if (!evidence) return { ...fail(`The checks do not hold on ${onto} with their own files.`), checks };
  const weakened = weakenedProof(finishedRun, files, evidence);
  if (weakened) return { ...fail(weakened), checks };
  const edits = !editsAreWaived && (await editedChecks(run, finishedRun, files, evidence));
  if (edits) return { rejection: { ...edits, unsoundAnyway: !proofOf(id, evidence, hasReviewer) }, checks };

  const settledForBranch = files.filter(({ hadConflict, mended, tip }) => hadConflict && mended === tip);
  const notices = [
    ...sentences,
    ...settledForBranch.map(({ path }) => `The work's changes to ${oneLine(path)} gave way to those of ${onto}.`),
    ...faults.map(({ detail }) => detail),
    ...evidence.notices,
  ];
  return { evidence: { ...evidence, notices }, checks };
}
