import type { DeclaredCheck } from '../journal/declared-checks.ts';
import { type Rejection, RejectionReason } from '../journal/records.ts';
import type { Snapshot } from '../workspace/snapshot.ts';
import { Blame } from './blame.ts';
import { changedDependencies } from './check-files/dependencies.ts';
import { type CheckRun, SETUP } from './checks.ts';
import { type EditFindings, weighEdits } from './edits.ts';
import { compose, fileChanges, type Piece, treeReader, type Witness } from './pieces.ts';

export interface CheckEvidence extends DeclaredCheck {
  base: CheckRun;
  result: CheckRun;
}

/** What the checks show of a combination in which nobody is to blame. */
export interface Evidence {
  pieces: readonly Piece[];
  result: Snapshot;
  checks: CheckEvidence[];
  /** For each piece that has one, the check that proves it. */
  provenBy: Map<string, string>;
  /** For each piece that changes declared dependencies which nothing installed, the files that declare them. */
  uninstalled: Map<string, string[]>;
  notices: string[];
}

export type Examination = { rejections: Rejection[] } | { evidence: Evidence };

/** For each assignment, the first reason that applies. */
function firstReasons(rejections: readonly Rejection[]): Rejection[] {
  const rank = ({ reason }: Rejection): number => RejectionReason.options.indexOf(reason);
  const ranked = rejections.toSorted((a, b) => rank(a) - rank(b));
  return ranked.filter(
    (rejection) => rejection === ranked.find(({ assignment }) => assignment === rejection.assignment),
  );
}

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
  pieces: readonly Piece[],
  checks: readonly CheckEvidence[],
): Promise<Rejection[]> {
  const blames = checks.filter(
    ({ base, result }) => result.state === 'failed' || (result.state === 'error' && base.state !== 'error'),
  );
  const effects = pieces.filter(({ effect, id }) => effect || blames.some(({ assignment }) => assignment === id));
  const culpritsOf = async (chosen: readonly CheckEvidence[]): Promise<Rejection[]> =>
    firstReasons(
      (await Promise.all(chosen.map((check) => new Blame(witness, check, check.base).culprits(effects)))).flat(),
    );
  // A shared check that is red as it was on the base most likely waits for whoever fails another.
  const stillRed = blames.filter(({ assignment, base }) => assignment === null && base.state !== 'passed');
  const culprits = await culpritsOf(blames.filter((check) => !stillRed.includes(check)));
  return culprits.length > 0 ? culprits : culpritsOf(stillRed);
}

async function uninstalledDependencies(
  { state, history }: Witness,
  pieces: readonly Piece[],
  result: Snapshot,
): Promise<Evidence['uninstalled']> {
  if (state.settings.setup !== undefined) return new Map();
  const readers = [treeReader(history, history.base), treeReader(history, result)] as const;
  const changed = await changedDependencies(fileChanges(result.changesFromBase()), ...readers);
  const byPiece = pieces.map(({ id, effect }): [string, string[]] => [
    id,
    changed.filter((path) => effect?.changes.some((change) => change.path === path)),
  ]);
  return new Map(byPiece.filter(([, paths]) => paths.length > 0));
}

function proofsByCheck(
  pieces: readonly Piece[],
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

/** Tries the whole combination first, and takes it apart only if a check fails. */
export async function examine(
  witness: Witness,
  pieces: readonly Piece[],
  declared: readonly DeclaredCheck[],
): Promise<Examination> {
  const result = await compose(witness.history, pieces);
  if (witness.state.settings.setup !== undefined) {
    const setup = await runChecks(witness, result, [{ command: SETUP, assignment: null, source: 'project' }]);
    const rejections = await blame(witness, pieces, setup);
    if (rejections.length > 0) return { rejections };
  }
  const [checks, uninstalled] = await Promise.all([
    runChecks(witness, result, declared),
    uninstalledDependencies(witness, pieces, result),
  ]);
  const culprits = await blame(witness, pieces, checks);
  if (culprits.length > 0) return { rejections: culprits };

  const passing = [...new Set(checks.filter((check) => check.result.state === 'passed').map(({ command }) => command))];
  const edits = new Map(
    await Promise.all(
      passing.map(async (command) => [command, await weighEdits(witness, pieces, result, command)] as const),
    ),
  );
  const editors = firstReasons([...edits.values()].flatMap(({ rejections }) => rejections));
  if (editors.length > 0) return { rejections: editors };

  const notices = [...edits.values()].flatMap((findings) => findings.notices);
  return { evidence: { pieces, result, checks, provenBy: proofsByCheck(pieces, checks, edits), uninstalled, notices } };
}
