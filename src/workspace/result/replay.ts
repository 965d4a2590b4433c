// Carries commits over to another tree, as `git rebase` does, with no checkout, index or ref.
import { FakError } from '../../support/errors.ts';
import { splitRecords } from '../file-names.ts';
import type { Change } from '../git/change.ts';
import { type CommitDraft, writeCommits } from '../git/commits.ts';
import { changesBetween } from '../git/diff.ts';
import { git, gitFailure, type Repository, tryGit } from '../git/git.ts';

/** The commits that lead from one commit's files to another's. */
export interface Range {
  from: string;
  to: string;
}

/** Where to merge, and with which of the user's merge drivers. */
export interface Merger {
  repository: Repository;
  config: string[];
}

/** A commit that is yet to be made, and the one that it takes its author and message from. */
export interface Step {
  tree: string;
  source: StoredCommit;
}

export interface StoredCommit {
  commit: string;
  tree: string;
  parent: string;
  name: string;
  email: string;
  /** In seconds. */
  date: number;
  message: string;
}

export interface Replay {
  /** With conflict markers in it, if there are conflicts. */
  tree: string;
  /** Empty if there are conflicts, or if the tree had all the changes already. */
  steps: Step[];
  conflicts: string[];
  /** What git says of each conflict. */
  explanation: string;
}

const FIELDS = ['%H', '%T', '%P', '%an', '%ae', '%at', '%B'];
const NOBODY = ['user.name=fak', 'user.email=fak@localhost'];
const UNKNOWN_OPTION = 129;

export async function treeOf(repository: Repository, commit: string): Promise<string> {
  return (await git(repository, ['rev-parse', `${commit}^{tree}`])).toString().trim();
}

/** The oldest first. */
export async function commitsIn(repository: Repository, { from, to }: Range): Promise<StoredCommit[]> {
  const format = `--format=${FIELDS.join('%n')}%x00`;
  const query = ['rev-list', '--reverse', '--first-parent', '--no-commit-header', '--encoding=UTF-8', format];
  const records = (await git(repository, [...query, `${from}..${to}`, '--'])).toString().split('\0\n');
  return records.slice(0, -1).map((record) => {
    const [commit = '', tree = '', parents = '', name = '', email = '', date, ...lines] = record.split('\n');
    const [parent = ''] = parents.split(' ');
    return { commit, tree, parent, name, email, date: Number(date), message: lines.join('\n') };
  });
}

/** A commit that only gives a tree a place in the history. No ref ever leads to it. */
async function scaffold(repository: Repository, tree: string, parent: string): Promise<string> {
  const command = ['commit-tree', '--no-gpg-sign', '-m', 'Scaffold', '-p', parent, tree];
  return (await git(repository, command, { config: NOBODY })).toString().trim();
}

/** Makes a range's change on another tree. Git finds the merge base itself, so both sides become children of `from`. */
export async function merge(
  { repository, config: drivers }: Merger,
  { from, to }: Range,
  onto: string,
): Promise<Omit<Replay, 'steps'>> {
  const sides = await Promise.all([onto, `${to}^{tree}`].map((tree) => scaffold(repository, tree, from)));
  const config = [...drivers, 'merge.conflictStyle=diff3', 'merge.renormalize=false'];
  const merged = await tryGit(repository, ['merge-tree', '--write-tree', '--name-only', '-z', ...sides], { config });
  if (merged.code === UNKNOWN_OPTION || merged.stderr.includes('--write-tree'))
    throw new FakError('Landing on a branch that has moved needs git 2.38 or later. Install that, and land again.');
  const [tree = '', ...rest] = splitRecords(merged.stdout);
  if (!tree) throw gitFailure('merge-tree', merged);
  if (merged.code === 0) return { tree, conflicts: [], explanation: '' };

  // The paths end with an empty record, and git's messages follow.
  const text = merged.stdout.toString();
  const pathCount = text.slice(0, text.indexOf('\0\0')).split('\0').length - 1;
  const messages = rest.slice(pathCount).filter((record) => record.startsWith('CONFLICT') && record.includes(': '));
  const [branch = '', work = ''] = sides;
  const explanation = messages.join('').replaceAll(branch, 'the branch').replaceAll(work, 'the work').trim();
  // Some conflicts, such as a directory that was split in two, name no file.
  const paths = pathCount > 0 ? rest.slice(0, pathCount) : ['.'];
  return { tree, conflicts: paths, explanation };
}

/**
 * Shares the changes from `parent` to `tree` out among new versions of `commits`: a file goes with the last one that
 * changed it. The other files go into one more commit if `restMessage` is given, and else into the last. Returns the
 * newest commit.
 */
export async function shareOut(
  repository: Repository,
  commits: readonly StoredCommit[],
  {
    parent,
    tree,
    restMessage,
    ref,
  }: { parent: string; tree: string; restMessage?: (changes: Change[]) => string; ref?: string },
): Promise<string> {
  const last = commits.at(-1) as StoredCommit;
  const rest = { message: '', date: Math.floor(Date.now() / 1000) };
  const owners = new Map<string, StoredCommit>();
  for (const commit of commits) {
    for (const { path } of await changesBetween(repository, commit.parent, commit.commit)) owners.set(path, commit);
  }
  const all = await changesBetween(repository, parent, tree);
  const ownerOf = ({ path }: Change): object => owners.get(path) ?? (restMessage === undefined ? last : rest);
  rest.message = restMessage?.(all.filter((change) => ownerOf(change) === rest)) ?? '';
  const drafts = [...commits, rest]
    .map((owner) => ({ ...owner, changes: all.filter((change) => ownerOf(change) === owner) }))
    .filter(({ changes }) => changes.length > 0);
  const write = (chosen: readonly CommitDraft[]) =>
    writeCommits(repository, { parent, drafts: chosen, author: `${last.name} <${last.email}>`, ref });
  const written = await write(drafts);
  // Where a file and a directory trade places, the changes hold only together.
  return written.tree === tree ? written.commit : (await write([{ ...last, changes: all }])).commit;
}

/** Undefined if one of the commits conflicts. Those that change nothing any more are left out. */
async function stepByStep(
  merger: Merger,
  commits: readonly StoredCommit[],
  { start, onto }: { start: string; onto: string },
): Promise<Step[] | undefined> {
  const steps: Step[] = [];
  let parentTree = start;
  let tree = onto;
  for (const source of commits) {
    const merged =
      tree === parentTree
        ? { tree: source.tree, conflicts: [] }
        : await merge(merger, { from: source.parent, to: source.commit }, tree);
    if (merged.conflicts.length > 0) return undefined;
    if (merged.tree !== tree) steps.push({ tree: merged.tree, source });
    parentTree = source.tree;
    tree = merged.tree;
  }
  return steps;
}

function reverted(commit: StoredCommit): StoredCommit {
  return { ...commit, message: `Revert "${commit.message.split('\n')[0]}"\n` };
}

/** Replays a range on a tree. `from` need not be an ancestor of `to`, nor of the commit that has the tree. */
export async function replay(merger: Merger, range: Range, onto: string): Promise<Replay> {
  const { repository } = merger;
  const [commits, start] = await Promise.all([commitsIn(repository, range), treeOf(repository, range.from)]);
  const steps = commits[0]?.parent === range.from ? await stepByStep(merger, commits, { start, onto }) : undefined;
  if (steps) return { tree: steps.at(-1)?.tree ?? onto, steps, conflicts: [], explanation: '' };

  const whole = await merge(merger, range, onto);
  if (whole.conflicts.length > 0 || whole.tree === onto) return { ...whole, steps: [] };
  const from = await scaffold(repository, onto, range.from);
  // A range that only takes work back has no commit of its own.
  const sources =
    commits.length > 0 ? commits : (await commitsIn(repository, { from: range.to, to: range.from })).map(reverted);
  const to = await shareOut(repository, sources, { parent: from, tree: whole.tree });
  const shared = await commitsIn(repository, { from, to });
  return { ...whole, steps: shared.map((source) => ({ tree: source.tree, source })) };
}
