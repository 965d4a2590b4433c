// One JSON row for each model request, reply, refusal and tool call. It holds no prompt, argument or key. Each row's
// hash covers the hash before it, so a row that was changed, removed or moved shows.
import { closeSync, fdatasyncSync, fstatSync, ftruncateSync, openSync, readSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod';
import { digest } from '../support/digest.ts';
import { unlessMissing, usageError } from '../support/errors.ts';
import { privateDirectory } from '../support/files.ts';

const ROW_START = '{"seq":';
const WINDOW_BYTES = 1024 * 1024;
const NEWLINE = 0x0a;

const text = z.string().optional();
const AuditRow = z.object({
  seq: z.number(),
  /** Decimal digits, since the number on disk is past 2^53. */
  ts_unix_nano: z.string(),
  kind: z.string(),
  tool: text,
  trace_id: text,
  verdict: text,
  reason: text,
  by: text,
  taint: text,
  args_digest: text,
  result_digest: text,
  prev_hash: z.string(),
  hash: z.string(),
  witness: text,
});
export type AuditRow = z.infer<typeof AuditRow>;

/** What a row records. The chain does not cover `witness`, so its digest is stored as `result_digest`. */
export type AuditEntry = Pick<
  AuditRow,
  'kind' | 'tool' | 'trace_id' | 'verdict' | 'reason' | 'by' | 'args_digest' | 'witness'
>;

export interface AuditHead {
  rows: number;
  hash: string;
}

export interface AuditLog {
  append(entry: AuditEntry): void;
  /** The newest rows, oldest first: as many as the last megabyte holds. */
  recent(): AuditRow[];
  /** The end of the chain. Its rows are on disk when this returns, so it is safe to pin. */
  head(): AuditHead;
  close(): void;
}

export type AuditVerdict = ({ intact: true } & AuditHead) | { intact: false; row: number; problem: string };

/** The `by` of the rows that the gateway writes about model requests. */
export const BY_GATEWAY = 'fak-gateway';

function rowHash(row: Omit<AuditRow, 'hash'>): string {
  const subject = [row.prev_hash, row.seq, row.ts_unix_nano, row.kind, row.tool, row.trace_id];
  const decision = [row.verdict, row.reason, row.by, row.taint, row.args_digest, row.result_digest];
  return digest([...subject, ...decision].join('\x1f'));
}

function parseRow(line: string): AuditRow | undefined {
  try {
    return AuditRow.parse(JSON.parse(line.replace(/("ts_unix_nano":\s*)(\d+)/, '$1"$2"')));
  } catch {
    return undefined;
  }
}

function readAt(fd: number, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(fd, bytes, 0, length, position));
}

/** The whole lines near the end of the file, and the offset at which the last of them ends. */
function readTail(fd: number): { lines: string[]; end: number } {
  const { size } = fstatSync(fd);
  const start = Math.max(0, size - WINDOW_BYTES);
  const tail = readAt(fd, start, size - start);
  const whole = tail.lastIndexOf(NEWLINE) + 1;
  return { lines: tail.toString('utf8', 0, whole).split('\n'), end: start + whole };
}

/** Opens a log to append to, creating it if need be. A last line that a crash tore is dropped. */
export function openAuditLog(path: string): AuditLog {
  privateDirectory(dirname(path));
  const fd = openSync(path, 'a+', 0o600);
  if (!fstatSync(fd).isFile() || !ROW_START.startsWith(readAt(fd, 0, ROW_START.length).toString())) {
    closeSync(fd);
    throw usageError(`${path} is not an audit log, so it was left alone. Name a new file or an earlier log.`);
  }
  let head: AuditHead = { rows: 0, hash: '' };
  let size = 0;
  let syncedSize = 0;

  /** Takes up the chain where the file has it, after a crash, a failed write or another writer's rows. */
  function catchUp(): void {
    if (fstatSync(fd).size === size) return;
    const { lines, end } = readTail(fd);
    if (end < fstatSync(fd).size) ftruncateSync(fd, end);
    size = end;
    const last = parseRow(lines.findLast(parseRow) ?? '');
    if (last) head = { rows: last.seq, hash: last.hash };
  }
  catchUp();

  return {
    append({ witness, ...entry }) {
      catchUp();
      const row = {
        seq: head.rows + 1,
        ts_unix_nano: `${Date.now()}000000`,
        ...entry,
        result_digest: witness && digest(witness),
        prev_hash: head.hash,
      };
      const hash = rowHash(row);
      const line = `${JSON.stringify({ ...row, hash, witness }).replace(/("ts_unix_nano":)"(\d+)"/, '$1$2')}\n`;
      writeFileSync(fd, line);
      size += Buffer.byteLength(line);
      head = { rows: row.seq, hash };
    },
    recent: () => readTail(fd).lines.flatMap((line) => parseRow(line) ?? []),
    head() {
      if (syncedSize !== size) fdatasyncSync(fd);
      syncedSize = size;
      return head;
    },
    close: () => closeSync(fd),
  };
}

/** Each line of a file. One that has no end within the window is the last. */
function* readLines(path: string): Generator<{ line: string; ended: boolean }> {
  const fd = unlessMissing(() => openSync(path, 'r'));
  if (fd === undefined) return;
  try {
    for (let position = 0; ; ) {
      const window = readAt(fd, position, WINDOW_BYTES);
      const last = window.lastIndexOf(NEWLINE);
      if (last < 0) {
        if (window.length > 0) yield { line: window.toString(), ended: window.length === WINDOW_BYTES };
        return;
      }
      for (const line of window.toString('utf8', 0, last).split('\n')) yield { line, ended: true };
      position += last + 1;
    }
  } finally {
    closeSync(fd);
  }
}

function problemOf(row: AuditRow, before: AuditHead): string | undefined {
  if (row.seq !== before.rows + 1) return `it is numbered ${row.seq}, so rows were removed, added or moved`;
  if (row.prev_hash !== before.hash) return 'it does not follow from the row before it';
  const witnessAltered = row.by === BY_GATEWAY && row.result_digest !== (row.witness && digest(row.witness));
  return row.hash !== rowHash(row) || witnessAltered ? 'its content does not match its hash' : undefined;
}

/**
 * Follows the chain from its first row; a missing file has no rows. With `pinned`, the chain must pass through that
 * head, which shows a cut tail or a rewritten log, and a torn last line after it is only a writer that was killed.
 */
export function verifyAuditLog(path: string, pinned?: AuditHead): AuditVerdict {
  let head: AuditHead = { rows: 0, hash: '' };
  const broken = (problem: string): AuditVerdict => ({ intact: false, row: head.rows + 1, problem });
  for (const { line, ended } of readLines(path)) {
    const row = parseRow(line);
    if (!row && !ended && pinned) break;
    if (!row) return broken(ended ? 'it is not an audit row' : 'it is cut short');
    const problem = problemOf(row, head);
    if (problem) return broken(problem);
    if (row.seq === pinned?.rows && row.hash !== pinned.hash) return broken('it is not the row that the run recorded');
    head = { rows: row.seq, hash: row.hash };
  }
  if (pinned && head.rows < pinned.rows) return broken(`it is missing, and the run recorded ${pinned.rows} rows`);
  return { intact: true, ...head };
}
