import stringWidth from 'string-width';
import type { Status } from '../../status/schema.ts';
import { capitalised, oneLine } from '../../support/text.ts';
import { clock, compact, isNearTheCap, money } from '../figures.ts';
import type { Paint } from '../paint.ts';
import { PHASES, shortRunId, taskTitle } from '../wording.ts';
import type { Asking } from './answering.ts';
import { cell, cut } from './fit.ts';
import { noteLines } from './notes.ts';
import { questionLines } from './question.ts';
import { assignmentRows } from './rows.ts';

export interface Screen {
  columns: number;
  rows: number;
  tick: number;
  paint: Paint;
  asking?: Asking;
}

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
/** The limit holds on a wide terminal too, so that resizing it to 80 columns wraps no line. */
const WIDEST = 79;
const WIDEST_BAR = 30;
/** The heading, the task, the bar and the blank lines between the parts. */
const FIXED_LINES = 6;
const FEWEST_ROWS = 4;
const USUAL_HEIGHT = 18;

export const spinnerAt = (tick: number): string => SPINNER.charAt(tick % SPINNER.length);
export const widthOf = (columns: number): number => Math.min(WIDEST, columns - 1);

/** When a terminal narrows, lines wrap and may scroll off its top, where they cannot be erased. So half stays free. */
export function heightOf(rows: number): number {
  const wantedHeight = Math.max(USUAL_HEIGHT, Math.floor(rows / 2) - 1);
  return Math.max(1, Math.min(rows - 1, wantedHeight));
}

/** One picture of a run. No line reaches the last column, and the last row stays free for the cursor. */
export function frame(status: Status, screen: Screen): string[] {
  const { columns, rows, tick, paint } = screen;
  const width = widthOf(columns);
  const height = heightOf(rows);
  const spinner = spinnerAt(tick);
  const metered = status.budget.metering !== 'none';
  const isTall = height >= FIXED_LINES + FEWEST_ROWS;
  const free = height - (isTall ? FIXED_LINES : 2);
  // A question waits for the user, so it gets its room before the rows and the notes do.
  const question = questionLines(status, screen, width, Math.max(Math.min(free, 3), free - FEWEST_ROWS - 1));
  const room = Math.max(0, free - question.length - (isTall && question.length > 0 ? 1 : 0));

  const forRows = Math.min(status.assignments.length, Math.max(FEWEST_ROWS, Math.ceil(room * 0.6)));
  const notes = noteLines(status, width, paint).slice(0, Math.max(0, room - forRows));
  const table = assignmentRows(status.assignments, { width, height: room - notes.length, spinner, metered, paint });
  const task = isTall ? [paint('quiet', `  ${oneLine(taskTitle(status.task), width)}`)] : [];
  const parts = [
    [heading(status, spinner, width, paint), ...task],
    table,
    notes,
    metered ? [capBar(status, width, paint)] : [],
    question,
  ];
  return parts
    .filter((part) => part.length > 0)
    .flatMap((part, index) => (isTall && index > 0 ? ['', ...part] : part))
    .slice(0, height)
    .map((line) => cut(line, width));
}

function heading({ phase, state, run_id, elapsed_ms }: Status, spinner: string, width: number, paint: Paint): string {
  const doing = phase ? PHASES[phase.name] : state;
  const note = phase?.note ? `: ${oneLine(phase.note, width)}` : '';
  const left = `${paint('busy', spinner)} ${paint('strong', capitalised(doing))}${note}`;
  const named = `  ${oneLine(shortRunId(run_id))} · ${clock(elapsed_ms)}`;
  const right = stringWidth(left) + named.length <= width ? named : `  ${clock(elapsed_ms)}`;
  return cell(left, width - right.length) + paint('quiet', right);
}

export function capBar({ budget }: Pick<Status, 'budget'>, width: number, paint: Paint): string {
  const share = Math.min(1, budget.counted_tokens / budget.max_tokens);
  const cost = budget.cost === undefined ? '' : ` · ${money(budget.cost)}`;
  const about = budget.metering === 'estimated' ? '~' : '';
  const figures = `${about}${compact(budget.counted_tokens)} of ${compact(budget.max_tokens)} tokens${cost}`;
  const length = Math.min(WIDEST_BAR, width - figures.length - 4);
  if (length < 5) return `  ${figures}`;
  const filled = Math.ceil(share * length);
  const bar =
    paint(isNearTheCap(budget) ? 'warn' : 'busy', '━'.repeat(filled)) + paint('quiet', '─'.repeat(length - filled));
  return `  ${bar}  ${figures}`;
}
