import { createReadStream } from 'node:fs';
import type { TranscriptStep } from '../agents/contract.ts';
import { transcriptSteps } from '../agents/transcript.ts';
import { LineBlocks } from '../process/output-log.ts';
import { logFile } from '../status/log-facts.ts';
import type { Span } from '../status/schema.ts';

/** The next few steps of a turn, or the news that its work was rejected. */
export interface LogItem {
  turn: Span;
  steps: TranscriptStep[];
  rejected?: true;
}

/** Reads one turn's log, each time from where it left off. */
class TurnLog {
  #offset = 0;
  #rejectionTold = false;
  readonly #steps: TranscriptStep[] = [];
  readonly #blocks = new LineBlocks((block) => {
    for (const line of block.toString().split('\n')) for (const step of transcriptSteps(line)) this.#steps.push(step);
  });

  async *news(path: string, turn: Span, last: boolean): AsyncGenerator<LogItem> {
    if (logFile(path).log_bytes > this.#offset) {
      for await (const chunk of createReadStream(path, { start: this.#offset }) as AsyncIterable<Buffer>) {
        this.#offset += chunk.length;
        this.#blocks.push(chunk);
        yield { turn, steps: this.#steps.splice(0) };
      }
    }
    if (last) this.#blocks.end();
    if (this.#steps.length > 0) yield { turn, steps: this.#steps.splice(0) };
    if (turn.reason && !this.#rejectionTold) {
      this.#rejectionTold = true;
      yield { turn, steps: [], rejected: true };
    }
  }
}

/** What is new in the turns' logs at each look. Only one chunk of one log is held at a time. */
export async function* logItems(looks: AsyncIterable<{ turns: Span[]; last: boolean }>): AsyncGenerator<LogItem> {
  const logs = new Map<string, TurnLog>();
  for await (const { turns, last } of looks) {
    for (const [path, turn] of byLog(turns)) {
      const log = logs.get(path) ?? new TurnLog();
      logs.set(path, log);
      yield* log.news(path, turn, last);
    }
  }
}

/** Turns can share a log. The reviewer's comes where it last spoke, after all the work that it speaks of. */
function byLog(turns: Span[]): Map<string, Span> {
  const found = new Map<string, Span>();
  for (const turn of turns) {
    if (turn.log_path === null) continue;
    if (turn.role_id === 'reviewer') found.delete(turn.log_path);
    found.set(turn.log_path, turn);
  }
  return found;
}
