import type { DeclaredCheck } from '../journal/declared-checks.ts';
import { covers } from '../plan/paths.ts';
import { listed } from '../support/text.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { Blame } from './blame.ts';
import { changedDependencies } from './check-files/dependencies.ts';
import { type CheckRun, SETUP } from './checks.ts';
import { badCitation } from './citations.ts';
import { caseOf, type EditFindings, weighEdits } from './edits.ts';
import { missingArtifacts } from './inspect.ts';
import type { Rejection } from './records.ts';
import { compose, fileChanges, type Submission, treeReader, type Witness } from './submission.ts';

export interface CheckEvidence extends DeclaredCheck {
  base: CheckRun;
  result: CheckRun;
}

/** What the checks show of a combination in which nobody is to blame. */
export interface Evidence {
  pieces: readonly Submission[];
  result: Snapshot;
  checks: CheckEvidence[];
  /** For each piece that has one, the check that proves it. */
  provenBy: Map<string, string>;
  /** For each piece that changes declared dependencies which nothing installed, the files that declare them. */
  uninstalled: Map<string, string[]>;
  notices: string[];
}

export type Examination = { rejections: Rejection[] } | { evidence: Evidence };

const onePerAssignment = (rejections: readonly Rejection[]): Rejection[] =>
  rejections.filter(
    (rejection) => rejection === rejections.find(({ assignment }) => assignment === rejection.assignment),
  );

async function runChecks(
  { checks }: Witness,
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
  witness: Witness,
  pieces: readonly Submission[],
  checks: readonly CheckEvidence[],
): Promise<Rejection[]> {
  const blames = checks.filter(
    ({ base, result }) => result.state === 'failed' || (result.state === 'error' && base.state !== 'error'),
  );
  const effects = pieces.filter(({ effect, id }) => effect || blames.some(({ assignment }) => assignment === id));
  const culpritsOf = async (chosen: readonly CheckEvidence[]): Promise<Rejection[]> =>
    (await Promise.all(chosen.map((check) => new Blame(witness, check, check.base).culprits(effects)))).flat();
  // A shared check that is red as it was on the base most likely waits for whoever fails another.
  const stillRed = blames.filter(({ assignment, base }) => assignment === null && base.state !== 'passed');
  const culprits = await culpritsOf(blames.filter((check) => !stillRed.includes(check)));
  return culprits.length > 0 ? culprits : culpritsOf(stillRed);
}

/** The files of a tree that declare other dependencies than the base's, unless a `setup` installs them. */
export async function uninstalledIn({ state, history }: Witness, tree: Snapshot): Promise<string[]> {
  if (state.settings.setup !== undefined) return [];
  const changes = fileChanges(tree.changesFromBase());
  return changedDependencies(changes, treeReader(history, history.base), treeReader(history, tree));
}

function byAuthor(pieces: readonly Submission[], changed: readonly string[]): Evidence['uninstalled'] {
  const byPiece = pieces.map(({ id, effect }): [string, string[]] => [
    id,
    changed.filter((path) => effect?.changes.some((change) => change.path === path)),
  ]);
  return new Map(byPiece.filter(([, paths]) => paths.length > 0));
}

function proofsByCheck(
  pieces: readonly Submission[],
  checks: readonly CheckEvidence[],
  edits: Map<string, EditFindings>,
): Evidence['provenBy'] {
  const proofs = checks.filter(
    ({ source, base, command }) => source === 'task' && base.state === 'failed' && edits.get(command)?.untouched,
  );
  const doubted = new Set([...edits.values()].flatMap((findings) => findings.doubted));
  return new Map(
    pieces.flatMap(({ id }) => {
      const proof = proofs.find(({ assignment }) => assignment === null || assignment === id);
      return proof && !doubted.has(id) ? [[id, proof.command]] : [];
    }),
  );
}

/** A conflict may end when the one that it is with is mended or left out, so only the first counts. */
function firstConflict(pieces: readonly Submission[], culprits: readonly Rejection[]): Rejection[] {
  return pieces.flatMap(({ id }) => culprits.filter(({ assignment }) => assignment === id)).slice(0, 1);
}

/** Each piece left its own artifacts, so one that the result lacks was deleted by another. */
function artifactDeleters(pieces: readonly Submission[], result: Snapshot): Rejection[] {
  const lost = pieces.flatMap(({ work }) => missingArtifacts(work.spec, result));
  return (lost.length > 0 ? pieces : []).flatMap(({ id, effect }) => {
    const deleted = (effect?.changes ?? []).filter(({ path, after }) => !after && covers(lost, path));
    const detail = `It deletes ${listed(deleted.map(({ path }) => path))}, which another assignment has to leave.`;
    return deleted.length > 0 ? [{ assignment: id, reason: 'missing_artifact' as const, detail }] : [];
  });
}

/** Tries the whole combination first, and takes it apart only if a check fails. Reasons are looked for in their order. */
export async function examine(
  witness: Witness,
  pieces: readonly Submission[],
  declared: readonly DeclaredCheck[],
): Promise<Examination> {
  const result = await compose(witness.history, pieces);
  const deleters = artifactDeleters(pieces, result);
  if (deleters.length > 0) return { rejections: deleters };
  const setup: DeclaredCheck[] = [{ command: SETUP, assignment: null, source: 'project' }];
  const setupBreakers =
    witness.state.settings.setup === undefined
      ? []
      : await blame(witness, pieces, await runChecks(witness, result, setup));
  const due = setupBreakers.length > 0 ? [] : declared;
  const commands = [...new Set(due.map(({ command }) => command))];
  const [checks, cases] = await Promise.all([
    runChecks(witness, result, due),
    Promise.all(commands.map((command) => caseOf(witness, pieces, result, command))),
  ]);
  const culprits = [...setupBreakers, ...(await blame(witness, pieces, checks))];
  const failing = culprits.filter(({ reason }) => reason === 'check_failed');
  if (failing.length > 0) return { rejections: onePerAssignment(failing) };

  const passing = cases.filter(({ command }) =>
    checks.some((check) => check.command === command && check.result.state === 'passed'),
  );
  const edits = new Map(
    await Promise.all(passing.map(async (each) => [each.command, await weighEdits(each)] as const)),
  );
  const rejections = [
    [...edits.values()].flatMap((findings) => findings.rejections),
    firstConflict(pieces, culprits),
    pieces.flatMap((piece) => badCitation(piece) ?? []),
  ].find((found) => found.length > 0);
  if (rejections) return { rejections: onePerAssignment(rejections) };

  return {
    evidence: {
      pieces,
      result,
      checks,
      provenBy: proofsByCheck(pieces, checks, edits),
      uninstalled: byAuthor(pieces, await uninstalledIn(witness, result)),
      notices: [...edits.values()].flatMap((findings) => findings.notices),
    },
  };
}
