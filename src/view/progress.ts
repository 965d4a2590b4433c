import type { Entry } from '../journal/events.ts';
import type { Status } from '../status/schema.ts';
import { openEventLines } from './event-lines.ts';

export interface Progress {
  event(entry: Entry): void;
  /** Takes the live view off the screen. Call it before anything else is printed or asked. */
  close(): void;
}

/** Shows a run as it goes: redrawn in place on a terminal, and one line for each event anywhere else. */
export async function openProgress(stream: NodeJS.WriteStream, status: () => Status): Promise<Progress> {
  if (!canRedraw(stream)) return openEventLines(stream);
  const { openLiveView } = await import('./live/screen.ts');
  return openLiveView(stream, status);
}

export function canRedraw({ isTTY, columns, rows }: NodeJS.WriteStream): boolean {
  const { CI = '', TERM } = process.env;
  return isTTY && columns > 0 && rows > 0 && TERM !== 'dumb' && ['', '0', 'false'].includes(CI);
}

/** Whether a person is there to see a question and to answer it. */
export function canAsk(): boolean {
  return canRedraw(process.stderr) && process.stdin.isTTY;
}
