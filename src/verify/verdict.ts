import { type CheckReport, Proof, type Verdict } from './records.ts';

export interface Facts {
  /** Whether there is a reviewer. */
  reviewer: boolean;
  /** The weakest proof that the user takes. */
  requiredProof?: Proof;
  assignments: readonly {
    id: string;
    accepted: boolean;
    proof?: Proof;
    reviewerAccepted: boolean;
    reviewWaived?: boolean;
    blocked?: boolean;
    /** Its checks failed without the packages that it declares. */
    lacksInstall?: boolean;
  }[];
  checks: readonly CheckFacts[];
}

type CheckFacts = Pick<CheckReport, 'assignment' | 'source' | 'result' | 'excused'> & {
  tests?: { disarmed: string[] } | null;
};

/** The lead's checks can send work back for a repair, and never decide the verdict. */
export const decides = ({ source }: Pick<CheckReport, 'source'>): boolean => source !== 'lead';

/** It passed or is excused, and none of the tests that would prove the work is unable to fail. */
export function holds({ result, excused, tests }: CheckFacts): boolean {
  return (result === 'passed' || (result === 'failed' && excused === true)) && !tests?.disarmed.length;
}

export function isRedRunCheck({ assignment, source, result, excused }: CheckFacts): boolean {
  return assignment === null && source === 'task' && result === 'failed' && !excused;
}

export function isEnough(proof: Proof | undefined, required: Proof = 'review'): boolean {
  return proof !== undefined && Proof.options.indexOf(proof) <= Proof.options.indexOf(required);
}

/** Null if there are none, or one is missing. */
export function weakestProof(proofs: readonly (Proof | undefined)[]): Proof | null {
  return proofs.includes(undefined) ? null : (Proof.options.findLast((proof) => proofs.includes(proof)) ?? null);
}

/** All that was left out has a question, or comes after one that has. Nothing has shown that work to be wrong. */
export function waitsForAnswer(assignments: Facts['assignments']): boolean {
  const leftOut = assignments.filter(({ accepted }) => !accepted);
  return leftOut.length > 0 && leftOut.every(({ blocked }) => blocked);
}

/** The same, where some of it lacks only its packages. */
export function waitsForInstall(assignments: Facts['assignments']): boolean {
  const leftOut = assignments.filter(({ accepted }) => !accepted);
  return (
    leftOut.some(({ lacksInstall }) => lacksInstall) &&
    leftOut.every(({ blocked, lacksInstall }) => blocked || lacksInstall)
  );
}

/** The verdict of a finished run. The status takes it back if the journal or the branch has been changed since. */
export function verdictOf({ reviewer, requiredProof, assignments, checks }: Facts): Verdict {
  const accepted = assignments.filter((assignment) => assignment.accepted);
  if (accepted.length === 0 || checks.some(isRedRunCheck))
    return waitsForAnswer(assignments) || waitsForInstall(assignments) ? 'unverified' : 'refuted';
  const ids = new Set(accepted.map(({ id }) => id));
  const sound =
    accepted.every(
      ({ proof, reviewerAccepted, reviewWaived }) =>
        isEnough(proof, requiredProof) && (reviewerAccepted || reviewWaived || !reviewer),
    ) &&
    checks.filter(decides).every((check) => holds(check) || (check.assignment !== null && !ids.has(check.assignment)));
  if (!sound) return 'unverified';
  return accepted.length === assignments.length ? 'verified' : 'partial';
}

/** The strongest proof that a submission has. */
export function proofOf(
  id: string,
  { uninstalled, proofs }: { uninstalled: ReadonlyMap<string, unknown>; proofs: ReadonlyMap<string, { proof: Proof }> },
  reviewerAccepted: boolean,
): Proof | undefined {
  if (uninstalled.has(id)) return undefined;
  return proofs.get(id)?.proof ?? (reviewerAccepted ? 'review' : undefined);
}

export const isSound = (verdict: Verdict): boolean => verdict === 'verified' || verdict === 'partial';
