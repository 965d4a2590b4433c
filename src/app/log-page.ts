import { createReadStream } from 'node:fs';
import type { TranscriptStep } from '../agents/contract.ts';
import { transcriptSteps } from '../agents/transcript.ts';
import { logFile } from '../status/log-facts.ts';

const PAGE_BYTES = 256 * 1024;
/** A longer line is read in pieces. */
const LONGEST_LINE_BYTES = 8 * 1024 * 1024;
const NEWLINE = 10;

export interface LogPage {
  steps: TranscriptStep[];
  /** The byte at which the next page starts. */
  next: number;
  /** The next page can be read at once. */
  hasMore: boolean;
}

/** The steps of a turn's log from a byte on. While the log `isGrowing`, a line without its end is left for later. */
export async function readLogPage(path: string, start: number, isGrowing: boolean): Promise<LogPage> {
  if (logFile(path).log_bytes <= start) return { steps: [], next: start, hasMore: false };
  const chunks: Buffer[] = [];
  let size = 0;
  let wholeLines = 0;
  let hasMore = false;
  for await (const chunk of createReadStream(path, { start }) as AsyncIterable<Buffer>) {
    if (chunk.includes(NEWLINE)) wholeLines = size + chunk.lastIndexOf(NEWLINE) + 1;
    chunks.push(chunk);
    size += chunk.length;
    hasMore = size >= (wholeLines > 0 ? PAGE_BYTES : LONGEST_LINE_BYTES);
    if (hasMore) break;
  }
  const leavesHalfLine = hasMore ? wholeLines > 0 : isGrowing;
  const end = leavesHalfLine ? wholeLines : size;
  const lines = Buffer.concat(chunks, end).toString().split('\n');
  return { steps: lines.flatMap(transcriptSteps), next: start + end, hasMore };
}
