import { isUtf8 } from 'node:buffer';
import { splitRecords } from '../file-names.ts';
import type { Change } from './change.ts';
import { git, type Repository } from './git.ts';
import type { History } from './history.ts';

const PATCH = ['diff-tree', '-r', '--no-ext-diff', '--no-textconv', '--ignore-submodules=none'];

/** The form of a diff that `changesIn` reads. */
export const RAW = ['--raw', '-z', '--no-renames', '--no-abbrev'];

export function changesIn(raw: Buffer): Change[] {
  const records = splitRecords(raw);
  return records.flatMap((record, at) => {
    if (at % 2) return [];
    const [oldMode, mode, oldId, id, status] = record.slice(1).split(' ');
    const before = status === 'A' ? undefined : `${oldMode} ${oldId}`;
    return [{ path: records[at + 1] ?? '', before, after: status === 'D' ? undefined : `${mode} ${id}` }];
  });
}

export function diffBetween(repository: Repository, from: string, to: string, flags = ['-p', '-M']): Promise<Buffer> {
  return git(repository, [...PATCH, ...flags, from, to]);
}

/** The diff for the reviewer. It also shows source files that git calls binary for one NUL byte or an attribute. */
export async function diffForReview(
  { repository, blobs }: History,
  commit: string,
  changes: readonly Change[],
): Promise<string> {
  const patch = (await diffBetween(repository, `${commit}^`, commit)).toString();
  const hidden = new Set([...patch.matchAll(/^index \w+\.\.(\w+).*\nBinary files /gm)].map(([, id = '']) => id));
  const shown = await Promise.all(
    changes.map(async ({ path, after }) => {
      if (!after || ![...hidden].some((id) => after.startsWith(id, 7))) return '';
      const content = await blobs.read(after);
      const nulBytes = content.filter((byte) => byte === 0).length;
      if (!isUtf8(content) || nulBytes > 1 + content.length / 20) return '';
      const added = content.toString().replaceAll('\0', '␀').replace(/^/gm, '+');
      return `Whole new content of ${path}:\n${added}\n`;
    }),
  );
  return patch + shown.join('');
}

/** The diff from the base, without the content of files so large that nobody wrote them by hand. */
export async function textDiff({ repository, base }: History, commit: string): Promise<string> {
  const config = ['core.bigFileThreshold=1m'];
  return (await git(repository, [...PATCH, '-p', '-M', base.commit, commit], { config })).toString();
}
