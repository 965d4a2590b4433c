import { nameToBytes } from '../file-names.ts';
import type { Change } from './change.ts';
import { git, type Repository } from './git.ts';
import { quotedForGit } from './quoting.ts';

export interface CommitDraft {
  changes: readonly Change[];
  message: string;
  /** In seconds. */
  date: number;
}

export interface CommitIds {
  commit: string;
  tree: string;
}

/**
 * Writes one commit for each draft on top of `parent`, in one process and with no index, hook or signature. The same
 * drafts give the same commits. With `ref`, the last one, or with no drafts `parent`, is pinned there.
 */
export async function writeCommits(
  repository: Repository,
  { parent, drafts, author, ref }: { parent: string; drafts: readonly CommitDraft[]; author: string; ref?: string },
): Promise<CommitIds> {
  const target = ref ?? 'refs/fak/unpinned';
  const commands = drafts.flatMap(({ changes, message, date }) => [
    `commit ${target}`,
    'mark :1',
    `committer ${author} ${date} +0000`,
    `data ${Buffer.byteLength(message)}\n${message}`,
    // Deletions go first, since a file may take the place of a directory.
    ...changes.flatMap(({ path, after }) => (after ? [] : [`D ${quotedForGit(path)}`])),
    ...changes.flatMap(({ path, after }) => (after ? [`M ${after} ${quotedForGit(path)}`] : [])),
    '',
  ]);
  const report = drafts.length > 0 ? ['ls :1 ""', 'get-mark :1'] : [`ls ${parent} ""`];
  const unpin = ref ? [] : [`reset ${target}`, ''];
  const stream = [`reset ${target}`, `from ${parent}`, '', ...commands, ...report, ...unpin, 'done', ''];
  const output = await git(repository, ['fast-import', '--quiet', '--force', '--done'], {
    input: nameToBytes(stream.join('\n')),
  });
  const [, , tree = '', commit = parent] = output.toString().trim().split(/\s+/);
  return { commit, tree };
}
