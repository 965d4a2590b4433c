import { SETUP } from '../jobs/job.ts';
import { covers } from '../plan/paths.ts';
import { listed } from '../support/text.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { Blame } from './blame.ts';
import { changedDependencies } from './check-files/dependencies.ts';
import type { DeclaredCheck } from './checks.ts';
import { type CheckResult } from './checks.ts';
import { badCitation } from './citations.ts';
import type { Rejection } from './records.ts';
import { compose, missingArtifacts, type Submission } from './submission.ts';
import { checkTampering, sortEdits, type Tampering } from './tampering.ts';
import { fileChanges, treeReader } from './tree-reader.ts';
import type { Verifier } from './verifier.ts';

export interface CheckEvidence extends DeclaredCheck {
  base: CheckResult;
  result: CheckResult;
}

/** What the checks show of a combination in which nobody is to blame. */
export interface Evidence {
  submissions: readonly Submission[];
  result: Snapshot;
  checks: CheckEvidence[];
  /** For each submission that has one, the check that proves it. */
  provenBy: Map<string, string>;
  /** For each submission that changes declared dependencies which nothing installed, the files that declare them. */
  uninstalled: Map<string, string[]>;
  notices: string[];
}

/** Either someone is rejected, or there is evidence on all. */
export interface Verification {
  rejections: Rejection[];
  evidence?: Evidence;
}

const onePerAssignment = (rejections: readonly Rejection[]): Rejection[] =>
  rejections.filter(
    (rejection) => rejection === rejections.find(({ assignment }) => assignment === rejection.assignment),
  );

async function runChecks(
  { checks }: Verifier,
  result: Snapshot,
  declared: readonly DeclaredCheck[],
): Promise<CheckEvidence[]> {
  return Promise.all(
    declared.map(async (check) => {
      const [base, onResult] = await Promise.all([
        checks.onBase(check.command),
        checks.confirmed(result, check.command),
      ]);
      return { ...check, base, result: onResult };
    }),
  );
}

async function blame(
  verifier: Verifier,
  submissions: readonly Submission[],
  checks: readonly CheckEvidence[],
): Promise<Rejection[]> {
  const failing = checks.filter(
    ({ base, result }) => result.state === 'failed' || (result.state === 'error' && base.state !== 'error'),
  );
  const effects = submissions.filter(({ effect, id }) => effect || failing.some(({ assignment }) => assignment === id));
  const culpritsOf = async (chosen: readonly CheckEvidence[]): Promise<Rejection[]> =>
    (await Promise.all(chosen.map((check) => new Blame(verifier, check, check.base).culprits(effects)))).flat();
  // A check of the whole run that failed on the base too may only lack work that another check rejects.
  // So it blames someone only when no other check does.
  const stillRed = failing.filter(({ assignment, base }) => assignment === null && base.state !== 'passed');
  const culprits = await culpritsOf(failing.filter((check) => !stillRed.includes(check)));
  return culprits.length > 0 ? culprits : culpritsOf(stillRed);
}

/** The files of a tree that declare other dependencies than the base's, unless a `setup` installs them. */
export async function uninstalledIn({ setup, history }: Verifier, tree: Snapshot): Promise<string[]> {
  if (setup !== undefined) return [];
  const changes = fileChanges(tree.changesFromBase());
  return changedDependencies(changes, treeReader(history, history.base), treeReader(history, tree));
}

function byAuthor(submissions: readonly Submission[], changed: readonly string[]): Evidence['uninstalled'] {
  const byPiece = submissions.map(({ id, effect }): [string, string[]] => [
    id,
    changed.filter((path) => effect?.changes.some((change) => change.path === path)),
  ]);
  return new Map(byPiece.filter(([, paths]) => paths.length > 0));
}

function proofsByCheck(
  submissions: readonly Submission[],
  checks: readonly CheckEvidence[],
  edits: Map<string, Tampering>,
): Evidence['provenBy'] {
  const proofs = checks.filter(
    ({ source, base, command }) => source === 'task' && base.state === 'failed' && edits.get(command)?.untouched,
  );
  const doubted = new Set([...edits.values()].flatMap((findings) => findings.doubted));
  return new Map(
    submissions.flatMap(({ id }) => {
      const proof = proofs.find(({ assignment }) => assignment === null || assignment === id);
      return proof && !doubted.has(id) ? [[id, proof.command]] : [];
    }),
  );
}

/** A conflict may end when the one that it is with is mended or left out, so only the first counts. */
function firstConflict(submissions: readonly Submission[], culprits: readonly Rejection[]): Rejection[] {
  return submissions.flatMap(({ id }) => culprits.filter(({ assignment }) => assignment === id)).slice(0, 1);
}

/** Each submission left its own artifacts, so one that the result lacks was deleted by another. */
function artifactDeleters(submissions: readonly Submission[], result: Snapshot): Rejection[] {
  const lost = submissions.flatMap(({ artifacts }) => missingArtifacts(artifacts, result));
  return (lost.length > 0 ? submissions : []).flatMap(({ id, effect }) => {
    const deleted = (effect?.changes ?? []).filter(({ path, after }) => !after && covers(lost, path));
    const detail = `It deletes ${listed(deleted.map(({ path }) => path))}, which another assignment has to leave.`;
    return deleted.length > 0 ? [{ assignment: id, reason: 'missing_artifact' as const, detail }] : [];
  });
}

/** Tries the whole combination first, and takes it apart only if a check fails. Reasons are looked for in their order. */
export async function verify(
  verifier: Verifier,
  submissions: readonly Submission[],
  declared: readonly DeclaredCheck[],
): Promise<Verification> {
  const result = await compose(verifier.history, submissions);
  const deleters = artifactDeleters(submissions, result);
  if (deleters.length > 0) return { rejections: deleters };
  const setup: DeclaredCheck[] = [{ command: SETUP, assignment: null, source: 'project' }];
  const setupBreakers =
    verifier.setup === undefined ? [] : await blame(verifier, submissions, await runChecks(verifier, result, setup));
  const due = setupBreakers.length > 0 ? [] : declared;
  const commands = [...new Set(due.map(({ command }) => command))];
  const [checks, cases] = await Promise.all([
    runChecks(verifier, result, due),
    Promise.all(commands.map((command) => sortEdits(verifier, submissions, result, command))),
  ]);
  const culprits = [...setupBreakers, ...(await blame(verifier, submissions, checks))];
  const failing = culprits.filter(({ reason }) => reason === 'check_failed');
  if (failing.length > 0) return { rejections: onePerAssignment(failing) };

  const passing = cases.filter(({ command }) =>
    checks.some((check) => check.command === command && check.result.state === 'passed'),
  );
  const edits = new Map(
    await Promise.all(passing.map(async (each) => [each.command, await checkTampering(each)] as const)),
  );
  const rejections = [
    [...edits.values()].flatMap((findings) => findings.rejections),
    firstConflict(submissions, culprits),
    submissions.flatMap((submission) => badCitation(submission) ?? []),
  ].find((found) => found.length > 0);
  if (rejections) return { rejections: onePerAssignment(rejections) };

  return {
    rejections: [],
    evidence: {
      submissions,
      result,
      checks,
      provenBy: proofsByCheck(submissions, checks, edits),
      uninstalled: byAuthor(submissions, await uninstalledIn(verifier, result)),
      notices: [...edits.values()].flatMap((findings) => findings.notices),
    },
  };
}
