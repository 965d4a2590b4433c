import { oneLine } from '../../support/text.ts';
import { clock } from '../figures.ts';
import { cut } from './fit.ts';
import { type Screen, spinnerAt, widthOf } from './frame.ts';

/** One line that shows a command at work: a spinner, the time so far, and what it is doing. */
export function activityLine(doing: string, elapsedMs: number, { columns, tick, paint }: Screen): string {
  const line = `${paint('busy', spinnerAt(tick))} ${paint('quiet', clock(elapsedMs))} ${oneLine(doing)}`;
  return cut(line, widthOf(columns));
}
