import stringWidth from 'string-width';
import type { ItemStatus, WaveStatus } from '../../batch/wave/schema.ts';
import { listed, oneLine, shellWord } from '../../support/text.ts';
import { clock, compact } from '../figures.ts';
import { cell, cut, fitRows } from '../live/fit.ts';
import { capBar, heightOf, type Screen, spinnerAt, widthOf } from '../live/frame.ts';
import { actionText, shortRunId } from '../wording.ts';
import { itemCounts, itemIcon } from './wording.ts';

const STATE_WIDTH = 10;
const FIGURE_WIDTH = 7;
const NARROWEST_TEXT = 12;

/** When the screen is too short for all, the rows with the lowest rank are kept. */
function rankOf({ state, needs }: ItemStatus): number {
  if (state === 'working') return 0;
  if (needs && needs !== 'blocked') return needs === 'question' ? 1 : 2;
  return state === 'queued' ? 3 : 4;
}

function remarkOf({ state, action, questions, after, needs, reason }: ItemStatus): string {
  if (state === 'working') return actionText(action ?? '');
  if (state === 'queued') return after.length > 0 ? `after ${listed(after, 2)}` : '';
  return questions[0] ?? (needs && reason) ?? '';
}

function row(item: ItemStatus, idWidth: number, isMetered: boolean, { columns, tick, paint }: Screen): string {
  const { sign, tone, word } = itemIcon(item);
  const isWorking = item.state === 'working';
  const start = `  ${paint(tone, isWorking ? spinnerAt(tick) : sign)} ${cell(item.id, idWidth)}  ${paint(tone, cell(word, STATE_WIDTH))}`;
  const figures = [clock(item.elapsed_ms), ...(isMetered ? [compact(item.counted_tokens)] : [])]
    .map((figure) => (item.run_id ? figure : '').padStart(FIGURE_WIDTH))
    .join('');
  const room = widthOf(columns) - stringWidth(start) - figures.length - 1;
  if (room < NARROWEST_TEXT) return start;
  const remark = oneLine(remarkOf(item), room);
  const title = cut(oneLine(item.title), remark ? Math.ceil(room / 2) : room);
  const text = cell(remark ? `${title} ${paint('quiet', `· ${remark}`)}` : title, room);
  return `${start} ${text}${paint('quiet', figures)}`;
}

function heading({ wave_id, items, elapsed_ms }: WaveStatus, { columns, tick, paint }: Screen): string {
  const ended = items.filter(({ state }) => state === 'finished' || state === 'blocked').length;
  const hasBegun = items.some(({ run_id }) => run_id);
  const doing = hasBegun ? `${ended} of ${items.length} items have ended` : 'Checking the base';
  const right = `  ${shortRunId(wave_id ?? '')} · ${clock(elapsed_ms)}`;
  return (
    cell(`${paint('busy', spinnerAt(tick))} ${paint('strong', doing)}`, widthOf(columns) - right.length) +
    paint('quiet', right)
  );
}

/** One picture of a wave: a row for each item in the order of work, and a count of those that find no room. */
export function waveFrame(status: WaveStatus, screen: Screen): string[] {
  const { items, budget } = status;
  const { paint } = screen;
  const [width, height] = [widthOf(screen.columns), heightOf(screen.rows)];
  const isMetered = budget.metering !== 'none';
  const head = [heading(status, screen), ''];
  const asking = items.find(({ needs }) => needs === 'question');
  const answer = asking && `  To answer, in another terminal: fak message ANSWER --item ${shellWord(asking.id)}`;
  const foot = [
    ...(isMetered ? ['', capBar(status, width, paint)] : []),
    ...(answer ? ['', paint('warn', answer)] : []),
  ];
  const room = Math.max(1, height - head.length - foot.length);
  const { shown, hidden } = fitRows(items, room, rankOf);
  const idWidth = Math.min(Math.floor(width / 4), Math.max(0, ...shown.map(({ id }) => id.length)));
  const more = hidden.length > 0 ? [paint('quiet', `  … ${hidden.length} more: ${itemCounts(hidden)}`)] : [];
  const rows = shown.map((item) => row(item, idWidth, isMetered, screen));
  return [...head, ...rows, ...more, ...foot].slice(0, height).map((line) => cut(line, width));
}
