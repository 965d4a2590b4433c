import * as z from 'zod';
import { usageError } from '../../support/errors.ts';
import * as field from '../../support/field.ts';
import { GitError, git, gitAnswer, type Repository, tryGit } from '../git/git.ts';
import { isBeingRebased } from '../git/repository.ts';

export const Result = z.object({
  ref: field.text('Its branch, or else its ref under refs/fak/.'),
  commit: field.text('The very commit that the checks ran on.'),
  base: field.text('The commit that the run started from.'),
});
export type Result = z.infer<typeof Result>;

export const HEADS = 'refs/heads/';
const MAX_BRANCH_NAMES = 100;

export const branchOf = (ref: string): string | undefined =>
  ref.startsWith(HEADS) ? ref.slice(HEADS.length) : undefined;

export async function assertNewBranch(repository: Repository, name: string): Promise<void> {
  const [valid, existing = ''] = await Promise.all([
    gitAnswer(repository, 'check-ref-format', HEADS + name),
    gitAnswer(repository, 'for-each-ref', '--format=%(refname:lstrip=2)', HEADS),
  ]);
  if (valid === undefined || name.startsWith('-') || name === 'HEAD') {
    throw usageError(`--branch ${name} is not a name that git takes for a branch. Choose another.`);
  }
  const taken = existing
    .split('\n')
    .find((other) => `${name}/`.startsWith(`${other}/`) || other.startsWith(`${name}/`));
  if (taken) throw usageError(`The branch ${taken} already exists. Give --branch a new name.`);
}

export async function contains(repository: Repository, tip: string, commit: string): Promise<boolean> {
  return tip === commit || (await tryGit(repository, ['merge-base', '--is-ancestor', commit, tip])).code === 0;
}

/** The commits of the refs that match these patterns. */
export async function refTips(repository: Repository, ...patterns: string[]): Promise<Map<string, string>> {
  const lines = (await gitAnswer(repository, 'for-each-ref', '--format=%(refname) %(objectname)', ...patterns)) ?? '';
  return new Map(lines.split('\n').flatMap((line) => (line ? [line.split(' ') as [string, string]] : [])));
}

/** Whether the result's ref now points at a commit that does not contain it. False if the ref was deleted. */
export async function isLost(
  repository: Repository,
  { ref, commit }: Result,
  tips: Map<string, string>,
): Promise<boolean> {
  return !(await contains(repository, tips.get(ref) ?? commit, commit));
}

export interface Publication {
  commit: string;
  /** Always points at the result, and keeps it from git's garbage collection. */
  pin: string;
  /** The branch to make, and the stem of the names to try if the user has that one. */
  branch?: { name: string; otherwise: string };
  /** What this run published before it was resumed. */
  earlier?: Result | null;
}

/** Returns the result's ref. A branch that the user has moved, checked out or begun to rebase is never touched. */
export async function publish(repository: Repository, { commit, pin, branch, earlier }: Publication): Promise<string> {
  const update = (...commands: string[]): Promise<Buffer> =>
    git(repository, ['update-ref', '--stdin'], { input: [`update ${pin} ${commit}`, ...commands, ''].join('\n') });
  if (!branch) return update().then(() => pin);

  const names = [
    branch.name,
    branch.otherwise,
    ...Array.from({ length: MAX_BRANCH_NAMES }, (_, at) => `${branch.otherwise}-${at + 2}`),
  ];
  let refusal: unknown;
  for (const ref of names.map((name) => HEADS + name)) {
    try {
      await update(`create ${ref} ${commit}`);
      return ref;
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      refusal = error;
    }
    const format = '--format=%(refname) %(objectname) %(worktreepath)';
    const [found, tip = '', checkedOut] = (await gitAnswer(repository, 'for-each-ref', format, ref))?.split(' ') ?? [];
    if (found !== ref) continue;
    if (await contains(repository, tip, commit)) return update().then(() => ref);
    const isInUse = checkedOut || isBeingRebased(repository, ref);
    if (ref === earlier?.ref && tip === earlier.commit && !isInUse)
      return update(`update ${ref} ${commit} ${tip}`).then(() => ref);
  }
  throw refusal;
}

/** Deletes the refs under these prefixes, and returns how many there were. */
export async function deleteRefs(repository: Repository, prefixes: readonly string[]): Promise<number> {
  const under = new Set(prefixes);
  const refs = [...(await refTips(repository, 'refs/fak')).keys()].filter((ref) =>
    under.has(`${ref.split('/', 3).join('/')}/`),
  );
  const input = refs.map((ref) => `delete ${ref}\n`).join('');
  if (refs.length > 0) await git(repository, ['update-ref', '--no-deref', '--stdin'], { input });
  return refs.length;
}
