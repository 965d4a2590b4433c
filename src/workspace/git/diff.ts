import { isUtf8 } from 'node:buffer';
import { StringDecoder } from 'node:string_decoder';
import { splitRecords } from '../file-names.ts';
import { objectId } from './blobs.ts';
import type { Change } from './change.ts';
import { git, gitText, type Repository } from './git.ts';
import type { History } from './history.ts';

const PATCH = ['diff-tree', '-r', '--no-ext-diff', '--no-textconv', '--ignore-submodules=none'];
const PIECE_BYTES = 2 ** 16;
const LONGEST_BINARY_HEADER = 200;

/** Begins the text of a file that git calls binary, after the rest of the reviewer's diff. */
export const WHOLE_CONTENT = 'Whole new content of ';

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

export async function changesBetween(repository: Repository, from: string, to: string): Promise<Change[]> {
  return changesIn(await diffBetween(repository, from, to, RAW));
}

/** Whether it is text, but for a few NUL bytes. */
function isSource(content: Buffer): boolean {
  let allowed = 1 + content.length / 20;
  for (let at = content.indexOf(0); at >= 0; at = content.indexOf(0, at + 1)) if (--allowed < 0) return false;
  return isUtf8(content);
}

function* asAddedLines(path: string, content: Buffer): Generator<string> {
  const decoder = new StringDecoder();
  yield `${WHOLE_CONTENT}${path}:\n+`;
  for (let at = 0; at < content.length; at += PIECE_BYTES) {
    const piece = decoder.write(content.subarray(at, at + PIECE_BYTES));
    yield piece.replaceAll('\0', '␀').replace(/[\n\r\u2028\u2029]/g, '$&+');
  }
  yield '\n';
}

/** The diff for the reviewer, in pieces. It also shows source files that git calls binary for one NUL byte or an attribute. */
export async function* diffForReview(
  { repository, blobs }: History,
  commit: string,
  changes: readonly Change[],
): AsyncGenerator<string> {
  const hidden = new Set<string>();
  let recent = '';
  for await (const piece of gitText(repository, [...PATCH, '-p', '-M', `${commit}^`, commit])) {
    // A header may lie across two pieces.
    recent = recent.slice(-LONGEST_BINARY_HEADER) + piece;
    for (const [, id = ''] of recent.matchAll(/\nindex \w+\.\.(\w+).*\nBinary files /g)) hidden.add(id);
    yield piece;
  }
  const lengths = [...new Set([...hidden].map(({ length }) => length))];
  const isHidden = (id: string): boolean => lengths.some((length) => hidden.has(id.slice(0, length)));
  const files = changes.flatMap(({ path, after }) => (after && isHidden(objectId(after)) ? [{ path, after }] : []));
  let at = 0;
  for await (const content of blobs.readInTurn(files.map(({ after }) => after))) {
    const path = files[at++]?.path ?? '';
    if (isSource(content)) yield* asAddedLines(path, content);
  }
}

/** The diff from the base in pieces, without the content of files so large that nobody wrote them by hand. */
export function textDiff({ repository, base }: History, commit: string): AsyncGenerator<string> {
  return gitText(repository, [...PATCH, '-p', '-M', base.commit, commit], { config: ['core.bigFileThreshold=1m'] });
}
