import stringWidth from 'string-width';
import type { AssignmentStatus } from '../../status/schema.ts';
import { oneLine } from '../../support/text.ts';
import { clock, compact } from '../figures.ts';
import type { Paint } from '../paint.ts';
import { assignmentIcon, shownState, stateCounts } from '../status-icons.ts';
import { activity } from '../wording.ts';
import { cell, fitRows } from './fit.ts';

export interface Table {
  width: number;
  height: number;
  spinner: string;
  metered: boolean;
  paint: Paint;
}

/** When the screen is too short for all, rows are kept in this order. */
const URGENCY: AssignmentStatus['state'][] = ['working', 'rejected', 'stopped', 'queued', 'accepted'];
const STATE_WIDTH = 9;
const FIGURE_WIDTH = 6;
const NARROWEST_ACTION = 12;

/** A row for each assignment, in plan order, and a count of those that find no room. */
export function assignmentRows(assignments: AssignmentStatus[], table: Table): string[] {
  const { shown, hidden } = fitRows(assignments, table.height, ({ state }) => URGENCY.indexOf(state));
  const idWidth = Math.min(Math.floor(table.width / 4), Math.max(0, ...shown.map(({ id }) => stringWidth(id))));
  const rows = shown.map((assignment) => row(assignment, idWidth, table));
  return hidden.length === 0
    ? rows
    : [...rows, table.paint('quiet', `  … ${hidden.length} more: ${stateCounts(hidden)}`)];
}

function row(assignment: AssignmentStatus, idWidth: number, { width, spinner, metered, paint }: Table): string {
  const { id, state, attempts, elapsed_ms, counted_tokens } = assignment;
  const { sign, tone } = assignmentIcon(assignment);
  const word = state === 'working' && attempts > 1 ? `try ${attempts}` : shownState(assignment);
  const start = `  ${paint(tone, state === 'working' ? spinner : sign)} ${cell(oneLine(id), idWidth)}  ${paint(tone, cell(word, STATE_WIDTH))}`;
  if (attempts === 0) return `${start}  ${paint('quiet', oneLine(activity(assignment), width))}`.trimEnd();
  const figures = [clock(elapsed_ms), ...(metered ? [compact(counted_tokens)] : [])]
    .map((figure) => figure.padStart(FIGURE_WIDTH + 1))
    .join('');
  const room = width - stringWidth(start) - figures.length - 2;
  const doing = room < NARROWEST_ACTION ? '' : `  ${cell(oneLine(activity(assignment), width), room)}`;
  return start + (state === 'working' ? doing : paint('quiet', doing)) + paint('quiet', figures);
}
