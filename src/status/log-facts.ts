import { closeSync, createReadStream, openSync, readSync, statSync } from 'node:fs';
import { transcriptSteps } from '../agents/transcript.ts';
import { LineBlocks } from '../process/output-log.ts';
import { unlessMissing } from '../support/errors.ts';
import { jsonObject } from '../support/json.ts';
import { oneLine } from '../support/text.ts';
import type { WorkerStatus } from './schema.ts';

const READ_END_BYTES = 64 * 2 ** 10;
const NEVER = '0001-01-01T00:00:00Z';

export function logFile(path: string | undefined): Pick<WorkerStatus, 'log_path' | 'log_bytes' | 'updated_at'> {
  const stats = path === undefined ? undefined : unlessMissing(() => statSync(path));
  return { log_path: path, log_bytes: stats?.size ?? 0, updated_at: stats?.mtime.toISOString() ?? NEVER };
}

function eventType(line: string): string | undefined {
  const { type } = (jsonObject(line) ?? {}) as { type?: unknown };
  return typeof type === 'string' ? type : undefined;
}

/** Newest first. Only the end of a log is read, so a status takes no longer for a long one. */
function linesFromEnd(path: string): string[] {
  const fd = unlessMissing(() => openSync(path, 'r'));
  if (fd === undefined) return [];
  const from = Math.max(0, statSync(path).size - READ_END_BYTES);
  const end = Buffer.allocUnsafe(READ_END_BYTES);
  const length = readSync(fd, end, 0, end.length, from);
  closeSync(fd);
  return end
    .toString('utf8', 0, length)
    .split('\n')
    .slice(from > 0 ? 1 : 0)
    .reverse();
}

export function lastEvent(path: string): string | undefined {
  return eventType(linesFromEnd(path).find(eventType) ?? '');
}

export function currentAction(path: string): string | undefined {
  for (const line of linesFromEnd(path)) {
    const step = transcriptSteps(line).findLast(({ kind, text }) => kind !== 'output' && text.trim());
    if (step) return oneLine(step.kind === 'command' ? `$ ${step.text}` : step.text, 120);
  }
  return undefined;
}

/** For a log with no journal beside it. */
export async function countTurns(path: string): Promise<Pick<WorkerStatus, 'turns_started' | 'turns_completed'>> {
  const turns = { turns_started: 0, turns_completed: 0 };
  const blocks = new LineBlocks((block) => {
    if (!block.includes('"turn.')) return;
    for (const line of block.toString().split('\n')) {
      const type = line.includes('"turn.') && eventType(line);
      if (type === 'turn.started') turns.turns_started++;
      if (type === 'turn.completed') turns.turns_completed++;
    }
  });
  if (logFile(path).log_bytes > 0) for await (const chunk of createReadStream(path)) blocks.push(chunk as Buffer);
  blocks.end();
  return turns;
}
