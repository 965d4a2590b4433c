import { FakError, usageError } from '../support/errors.ts';
import { listed, oneLine } from '../support/text.ts';
import type { Warning } from '../support/warning.ts';
import { pinBase, startingCommit } from './base.ts';
import type { Change } from './git/change.ts';
import { readCheckoutStatus } from './git/checkout-status.ts';
import { changesBetween } from './git/diff.ts';
import { gitAnswer, type Repository } from './git/git.ts';
import { commitAuthor, commitNamed } from './git/repository.ts';

const USUAL_DEFAULT_BRANCHES = ['main', 'master', 'trunk'];

export class NothingChanged extends FakError {}

/** A change that anyone made, and the commit that it starts from. */
export interface ChangeUnderTest {
  /** `name` is the branch or revision that it was found from. */
  base: { name: string; commit: string };
  /** For the working tree, a commit that holds its uncommitted work and that no ref points at. */
  commit: string;
  changes: Change[];
  warnings: Warning[];
}

/** The default branch's refs, the local one first. */
async function defaultBranchRefs(repository: Repository): Promise<string[]> {
  const remoteHead = await gitAnswer(repository, 'symbolic-ref', '--quiet', 'refs/remotes/origin/HEAD');
  const names = [...(remoteHead ? [remoteHead.replace('refs/remotes/origin/', '')] : []), ...USUAL_DEFAULT_BRANCHES];
  const refsOf = (name: string): string[] => [`refs/heads/${name}`, `refs/remotes/origin/${name}`];
  const listing = await gitAnswer(repository, 'for-each-ref', '--format=%(refname)', ...names.flatMap(refsOf));
  const existing = new Set(listing?.split('\n'));
  return names.map((name) => refsOf(name).filter((ref) => existing.has(ref))).find((refs) => refs.length > 0) ?? [];
}

async function baseOf(
  repository: Repository,
  tip: string,
  ref: string,
  chosen?: string,
): Promise<ChangeUnderTest['base']> {
  if (chosen !== undefined) {
    const commit = await commitNamed(repository, chosen, '--base');
    // A branch that has moved on holds work that the change never saw, and would seem to undo.
    return { name: chosen, commit: (await gitAnswer(repository, 'merge-base', tip, commit)) ?? commit };
  }
  const [refs, ownRef] = await Promise.all([
    defaultBranchRefs(repository),
    gitAnswer(repository, 'rev-parse', '--symbolic-full-name', '--verify', '--quiet', '--end-of-options', ref),
  ]);
  // On the default branch itself, the change is what has not been pushed.
  const others = refs.length > 1 ? refs.filter((each) => each !== ownRef) : refs;
  const name = others[0]?.replace(/^refs\/(heads|remotes)\//, '');
  if (name === undefined && ref === 'HEAD') return { name: 'HEAD', commit: tip };
  if (name === undefined)
    throw usageError('There is no default branch to compare with. Name the base with --base REF.');
  const commit = await gitAnswer(repository, 'merge-base', tip, ...others);
  if (commit) return { name, commit };
  throw new FakError(
    `The change shares no commit with ${name} here. In a shallow clone, run \`git fetch --unshallow\`; or give --base REF.`,
  );
}

/** `tip` is the last commit that the user made of a change, and `commit` has all of the change. */
type ChangeEnd = Pick<ChangeUnderTest, 'commit' | 'warnings'> & { tip: string };

async function workingTree(repository: Repository, scratch: string): Promise<ChangeEnd> {
  const [checkoutStatus, author] = await Promise.all([readCheckoutStatus(repository), commitAuthor(repository)]);
  const tip = await startingCommit(repository, checkoutStatus);
  const { commit, leftOut } = await pinBase(repository, tip, { checkoutStatus, author, scratch });
  const message = `Untracked files that are named like secrets are not part of the change: ${listed(leftOut)}.`;
  return { tip, commit, warnings: leftOut.length > 0 ? [{ code: 'untracked_secret', message }] : [] };
}

async function namedChange(repository: Repository, ref: string): Promise<ChangeEnd> {
  const commit = await commitNamed(repository, ref);
  return { tip: commit, commit, warnings: [] };
}

/** `ref`, or without one the working tree, against `base` or the point at which it left the default branch. Only objects are written. */
export async function findChange(
  repository: Repository,
  scratch: string,
  ref?: string,
  base?: string,
): Promise<ChangeUnderTest> {
  const { tip, commit, warnings } =
    ref === undefined ? await workingTree(repository, scratch) : await namedChange(repository, ref);
  const from = await baseOf(repository, tip, ref ?? 'HEAD', base);
  const changes = await changesBetween(repository, from.commit, commit);
  if (changes.length > 0) return { base: from, commit, changes, warnings };
  const what = ref === undefined ? 'the working tree' : oneLine(ref);
  throw new NothingChanged(
    `There is nothing to verify: ${what} has no change since ${from.name}. For the last commit, give --base ${ref ?? 'HEAD'}~1.`,
  );
}
