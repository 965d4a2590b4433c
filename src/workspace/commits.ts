import type { Change } from '../journal/records.ts';
import { nameToBytes } from './file-names.ts';
import { git, type Repository } from './git.ts';

export interface Draft {
  changes: readonly Change[];
  message: string;
  /** In seconds. */
  date: number;
}

export interface Written {
  commit: string;
  tree: string;
}

const quoted = (path: string): string => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

/**
 * Writes one commit for each draft on top of `parent`, in one process and with no index, hook or signature. The same
 * drafts give the same commits. With `ref`, the last one is pinned there.
 */
export async function writeCommits(
  repository: Repository,
  { parent, drafts, author, ref }: { parent: string; drafts: readonly Draft[]; author: string; ref?: string },
): Promise<Written> {
  const target = ref ?? 'refs/fak/unpinned';
  const commands = drafts.flatMap(({ changes, message, date }, at) => [
    `commit ${target}`,
    'mark :1',
    `committer ${author} ${date} +0000`,
    `data ${Buffer.byteLength(message)}\n${message}`,
    ...(at === 0 ? [`from ${parent}`] : []),
    // Deletions go first, since a file may take the place of a directory.
    ...changes.flatMap(({ path, after }) => (after ? [] : [`D ${quoted(path)}`])),
    ...changes.flatMap(({ path, after }) => (after ? [`M ${after} ${quoted(path)}`] : [])),
    '',
  ]);
  const stream = [...commands, 'get-mark :1', 'ls :1 ""', ...(ref ? [] : [`reset ${target}`, '']), 'done', ''];
  const output = await git(repository, ['fast-import', '--quiet', '--force', '--done'], {
    input: nameToBytes(stream.join('\n')),
  });
  const [commit = '', , , tree = ''] = output.toString().split(/\s/);
  return { commit, tree };
}
