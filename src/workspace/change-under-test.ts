import { FakError, usageError } from '../support/errors.ts';
import { listed, oneLine } from '../support/text.ts';
import type { Warning } from '../support/warning.ts';
import { pinBase, startingCommit } from './base.ts';
import type { Change } from './git/change.ts';
import { readCheckoutStatus } from './git/checkout-status.ts';
import { changesIn, diffBetween, RAW } from './git/diff.ts';
import { gitAnswer, type Repository } from './git/git.ts';
import { commitAuthor, resolveCommit } from './git/repository.ts';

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
    const commit = await resolveCommit(repository, chosen);
    if (!commit)
      throw usageError(`--base ${oneLine(chosen)} names no commit here. Give a branch, a tag or a commit id.`);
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

/** `ref`, or without one the working tree, against `base` or the point at which it left the default branch. Only objects are written. */
export async function findChange(
  repository: Repository,
  scratch: string,
  ref?: string,
  base?: string,
): Promise<ChangeUnderTest> {
  let [tip, commit] = ['', ''];
  const warnings: Warning[] = [];
  if (ref === undefined) {
    const [checkoutStatus, author] = await Promise.all([readCheckoutStatus(repository), commitAuthor(repository)]);
    tip = await startingCommit(repository, checkoutStatus);
    commit = (await pinBase(repository, tip, { checkoutStatus, author, scratch })).commit;
    if (checkoutStatus.secrets.length > 0) {
      const message = `Untracked files that are named like secrets are not part of the change: ${listed(checkoutStatus.secrets)}.`;
      warnings.push({ code: 'untracked_secret', message });
    }
  } else {
    const named = await resolveCommit(repository, ref);
    if (!named) throw usageError(`${oneLine(ref)} names no commit here. Give a branch, a tag or a commit id.`);
    tip = commit = named;
  }
  const from = await baseOf(repository, tip, ref ?? 'HEAD', base);
  const changes = changesIn(await diffBetween(repository, from.commit, commit, RAW));
  if (changes.length > 0) return { base: from, commit, changes, warnings };
  const what = ref === undefined ? 'the working tree' : oneLine(ref);
  throw new NothingChanged(
    `There is nothing to verify: ${what} has no change since ${from.name}. For the last commit, give --base ${ref ?? 'HEAD'}~1.`,
  );
}
