import { setMaxListeners } from 'node:events';
import { SETUP } from '../jobs/job.ts';
import { covers } from '../plan/paths.ts';
import { groupBy } from '../support/collections.ts';
import { Stop } from '../support/stop.ts';
import { listed } from '../support/text.ts';
import { textDiff } from '../workspace/git/diff.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { Blame } from './blame.ts';
import { checkName, type DeclaredCheck } from './checks.ts';
import { badCitation } from './citations.ts';
import { compareWithBase } from './compare.ts';
import { treeToCheck, type Unmet, unmetBy } from './dependencies.ts';
import { nothingBroken } from './expectations.ts';
import { checkHeldOut } from './held-out.ts';
import { JudgedCommand } from './judged-command.ts';
import { noticesInDiff } from './notices.ts';
import { type CheckReport, Proof, type Rejection } from './records.ts';
import { runOnAllTrees } from './run-on-all-trees.ts';
import { missingArtifacts, type Submission } from './submission.ts';
import { decides, holds } from './verdict.ts';
import { forEachCommand, type Verifier } from './verifier.ts';

/** How often the checks start over because the user's dependencies changed under them. */
const MOST_FRESH_STARTS = 2;

/** What the checks show of a combination in which nobody is to blame. */
export interface Evidence {
  submissions: readonly Submission[];
  result: Snapshot;
  checks: CheckReport[];
  /** For each submission that has one, its strongest proof short of a review, and the check that gives it. */
  proofs: Map<string, { proof: Proof; command: string }>;
  /** For each submission that changes declared dependencies which the checks did not run on, what is not satisfied. */
  uninstalled: Map<string, Unmet[]>;
  /** The names of all the `fixed` and `proving` tests, under each of the user's checks that has some. */
  proofTests: { command: string; tests: string[] }[];
  /** For the reviewer: the rewritten and the lost tests. The user has them in each check's lists. */
  testsToApprove: string[];
  /** What else the checks' files and tests went through. */
  notices: string[];
  /** Lines of the diff that deserve a look. */
  diffNotices: string[];
}

/** Either someone is rejected, or there is evidence on all. */
export interface Verification {
  rejections: Rejection[];
  checks: CheckReport[];
  evidence?: Evidence;
}

const ofAll = async <Found>(
  commands: readonly JudgedCommand[],
  find: (command: JudgedCommand) => Promise<Found[]>,
): Promise<Found[]> => (await Promise.all(commands.map(find))).flat();

/** A conflict may end when the one that it is with is mended or left out, so only the first counts. */
function firstConflict(submissions: readonly Submission[], culprits: readonly Rejection[]): Rejection[] {
  return submissions.flatMap(({ id }) => culprits.filter(({ assignment }) => assignment === id)).slice(0, 1);
}

/** Each submission left its own artifacts, so one that the result lacks was deleted by another. */
async function artifactDeleters(
  { history }: Verifier,
  submissions: readonly Submission[],
  result: Snapshot,
): Promise<Rejection[]> {
  const lost = await missingArtifacts(
    history,
    submissions.flatMap(({ artifacts }) => artifacts),
    result,
  );
  return (lost.length > 0 ? submissions : []).flatMap(({ id, effect }) => {
    const deleted = (effect?.changes ?? []).filter(({ path, after }) => !after && covers(lost, path));
    const paths = lost.filter((artifact) => deleted.some(({ path }) => covers([artifact], path)));
    const detail = `It deletes ${listed(deleted.map(({ path }) => path))}, which another assignment has to leave.`;
    return deleted.length > 0 ? [{ assignment: id, reason: 'missing_artifact' as const, detail, paths }] : [];
  });
}

async function setupBreakers(
  verifier: Verifier,
  submissions: readonly Submission[],
  result: Snapshot,
): Promise<Rejection[]> {
  if (verifier.settings.setup === undefined) return [];
  const comparison = await compareWithBase(verifier, result, SETUP);
  if (comparison.keepsUp(comparison.result)) return [];
  return new Blame(verifier, nothingBroken(comparison), submissions).culprits();
}

/** The first kind of fault that there is, in the order of the reasons. */
async function findRejections(
  commands: readonly JudgedCommand[],
  submissions: readonly Submission[],
  wantsProof: boolean,
): Promise<Rejection[]> {
  const [specification, direct] = await Promise.all([
    ofAll(commands, (command) => command.specificationRejections()),
    ofAll(commands, (command) => command.culprits()),
  ]);
  // A check of the whole that failed on the base too may only lack work that another check rejects.
  // So it blames someone only when no other check does.
  const culprits =
    specification.length + direct.length > 0 ? direct : await ofAll(commands, (command) => command.sharedCulprits());
  const failsToo = (id: string): boolean =>
    direct.some(({ assignment }) => assignment === id) ||
    (submissions.length === 1 && commands.some(({ failsAnyway }) => failsAnyway));
  const edits = specification.map((each) => (failsToo(each.assignment) ? { ...each, unsoundAnyway: true } : each));
  const failing = [...edits, ...culprits.filter(({ reason }) => reason === 'check_failed')];
  if (failing.length > 0) return failing;
  const [editors] = await Promise.all([
    ofAll(commands, (command) => command.editors()),
    ...(wantsProof && culprits.length === 0 ? commands.map((command) => command.gatherProof()) : []),
  ]);
  const kinds = [editors, firstConflict(submissions, culprits), submissions.flatMap((each) => badCitation(each) ?? [])];
  return kinds.find((found) => found.length > 0) ?? ofAll(commands, (command) => command.advice());
}

async function strongestProofs(commands: readonly JudgedCommand[]): Promise<Evidence['proofs']> {
  const users = commands.filter(({ isUsers }) => isUsers);
  const tamperings = await Promise.all(users.map(async (command) => command.tampering()));
  const doubtedScripts = new Set(tamperings.flatMap((tampering) => tampering?.doubtedScripts ?? []));
  const doubtedTests = new Set(tamperings.flatMap((tampering) => tampering?.doubtedTests ?? []));
  const proofs: Evidence['proofs'] = new Map();
  for (const command of users) {
    for (const [id, proof] of await command.proofs()) {
      const isDoubted = doubtedScripts.has(id) || (proof === 'check' && doubtedTests.has(id));
      const isStronger = Proof.options.indexOf(proof) < Proof.options.indexOf(proofs.get(id)?.proof ?? 'review');
      if (isStronger && !isDoubted) proofs.set(id, { proof, command: command.check.comparison.command });
    }
  }
  return proofs;
}

/** Held-out tests are a test of the whole. They reject a submission only if that one starts from all the others. */
function heldOutRejections(submissions: readonly Submission[], heldOut: readonly CheckReport[]): Rejection[] {
  const failed = heldOut.find(({ result }) => result === 'failed');
  const writers = submissions.filter(({ effect }) => effect);
  const last = writers.find(({ id, ancestors }) =>
    writers.every((other) => other.id === id || ancestors.has(other.id)),
  );
  if (!failed || !last) return [];
  const detail = `${checkName(failed.command)} is also run with tests that the user holds back. ${failed.tail}`;
  return [{ assignment: last.id, reason: 'check_failed', detail }];
}

async function verifyOnce(
  verifier: Verifier,
  submissions: readonly Submission[],
  declared: readonly DeclaredCheck[],
  { wantsProof, untilJudged }: { wantsProof: boolean; untilJudged: AbortSignal },
): Promise<Verification> {
  const { history } = verifier;
  const result = await treeToCheck(verifier, submissions);
  const deleters = await artifactDeleters(verifier, submissions, result);
  const early = deleters.length > 0 ? deleters : await setupBreakers(verifier, submissions, result);
  if (early.length > 0) return { rejections: early, checks: [] };

  const running = forEachCommand(
    verifier,
    [...groupBy(declared, ({ command }) => command)],
    async ([command, named]) => {
      const mayProve = wantsProof && named.some(decides);
      const check = await runOnAllTrees(verifier, submissions, result, command, mayProve ? untilJudged : undefined);
      return { command, check, named };
    },
  );
  const diff = wantsProof && result !== history.base ? textDiff(history, result.commit) : [];
  const [ran, { notices: diffNotices, mayDisarm }] = await Promise.all([running, noticesInDiff(diff)]);
  const byCommand = new Map(
    ran.map(({ command, check, named }) => [command, new JudgedCommand(check, result, named, { mayDisarm })]),
  );
  const commands = [...byCommand.values()];
  const rejections = await findRejections(commands, submissions, wantsProof);
  const checks = await Promise.all(
    declared.map((check) => (byCommand.get(check.command) as JudgedCommand).reportFor(check)),
  );
  if (rejections.length > 0 || !wantsProof) return { rejections, checks };

  if (verifier.heldOutFiles && checks.filter(decides).every(holds)) {
    const users = commands.filter(({ isUsers }) => isUsers).map(({ check }) => check);
    const heldOut = await checkHeldOut(verifier, result, users);
    checks.push(...heldOut);
    rejections.push(...heldOutRejections(submissions, heldOut));
    if (rejections.length > 0) return { rejections, checks };
  }
  const evidence = {
    submissions,
    result,
    checks,
    proofs: await strongestProofs(commands),
    uninstalled: await unmetBy(verifier, result, submissions, checks),
    proofTests: await ofAll(commands, (command) => command.proofTests()),
    testsToApprove: await ofAll(commands, (command) => command.testsToApprove()),
    notices: await ofAll(commands, (command) => command.notices()),
    diffNotices,
  };
  return { rejections, checks, evidence };
}

/**
 * Tries the whole combination first, and takes it apart only if a check fails. Each submission is rejected for one
 * reason at most. With `rejectionsOnly`, nothing is run for the sake of proof.
 */
export async function verify(
  verifier: Verifier,
  submissions: readonly Submission[],
  declared: readonly DeclaredCheck[],
  { rejectionsOnly = false } = {},
): Promise<Verification> {
  const { checks, isEarly } = verifier;
  for (let starts = 0; starts <= MOST_FRESH_STARTS; starts++) {
    const { changes } = checks;
    const judged = new AbortController();
    setMaxListeners(0, judged.signal);
    const options = { wantsProof: !rejectionsOnly, untilJudged: judged.signal };
    const verification = await verifyOnce(verifier, submissions, declared, options)
      .finally(() => judged.abort())
      .catch(async (error) => {
        // This stores the runs that have ended, so that a flaky check gets no new chance from a cancel and a resume.
        if (!isEarly) await checks.inspectSurroundings().catch(() => {});
        throw error;
      });
    // The look goes over every file, and an early pass is no evidence.
    if (!isEarly || verification.rejections.length > 0) await checks.inspectSurroundings();
    if (checks.changes !== changes) continue;
    const byAssignment = groupBy(verification.rejections, ({ assignment }) => assignment);
    return { ...verification, rejections: [...byAssignment.values()].flatMap((all) => all.slice(0, 1)) };
  }
  throw new Stop(
    'environment',
    'The installed dependencies keep changing while the checks run. Let the install end first.',
  );
}
