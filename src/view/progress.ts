import type { Progress, SendMessage } from '../app/observer.ts';
import type { Status } from '../status/schema.ts';
import { openEventLines } from './event-lines.ts';

/**
 * Shows a run as it goes: redrawn in place on a terminal, and one line for each event anywhere else.
 * Close it before anything else is printed or asked.
 */
export async function openProgress(
  stream: NodeJS.WriteStream,
  status: () => Status,
  send?: SendMessage,
): Promise<Progress> {
  if (!canRedraw(stream)) return openEventLines(stream, status);
  const [{ openLiveView }, { frame }] = await Promise.all([import('./live/screen.ts'), import('./live/frame.ts')]);
  if (!send || !canAsk()) return openLiveView(stream, status, frame);
  const { Answering } = await import('./live/answering.ts');
  const answering = new Answering(send, () => view.redraw());
  const view = openLiveView(
    stream,
    status,
    (now, screen) => frame(now, { ...screen, asking: answering.asking }),
    answering,
  );
  return view;
}

export function canRedraw({ isTTY, columns, rows }: NodeJS.WriteStream): boolean {
  const { CI = '', TERM } = process.env;
  return isTTY && columns > 0 && rows > 0 && TERM !== 'dumb' && ['', '0', 'false'].includes(CI);
}

/** Whether a person is there to see a question and to answer it. */
export function canAsk(): boolean {
  return canRedraw(process.stderr) && process.stdin.isTTY && !process.stdin.readableEnded;
}
