import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import type { Status } from '../../status/schema.ts';
import { oneLine } from '../../support/text.ts';
import { clock, compact, money } from '../figures.ts';
import type { Paint } from '../paint.ts';
import { capitalised, checkMark, PHASES, setbacks, shortRunId } from '../wording.ts';
import { cell, cut } from './fit.ts';
import { assignmentRows } from './rows.ts';

export interface Screen {
  columns: number;
  rows: number;
  tick: number;
  paint: Paint;
}

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const WIDEST = 120;
const WIDEST_BAR = 30;
/** The heading, the task, the bar and the blank lines between the parts. */
const FIXED_LINES = 6;
const FEWEST_ROWS = 4;

/** One picture of a run. No line reaches the last column, and the last row stays free for the cursor. */
export function frame(status: Status, { columns, rows, tick, paint }: Screen): string[] {
  const width = Math.min(WIDEST, columns - 1);
  const height = Math.max(1, rows - 1);
  const spinner = SPINNER.charAt(tick % SPINNER.length);
  const metered = status.budget.metering !== 'none';
  const roomy = height >= FIXED_LINES + FEWEST_ROWS;
  const room = height - (roomy ? FIXED_LINES : 2);

  const forRows = Math.min(status.assignments.length, Math.max(FEWEST_ROWS, Math.ceil(room * 0.6)));
  const notes = noteLines(status, width, paint).slice(0, Math.max(0, room - forRows));
  const table = assignmentRows(status.assignments, { width, height: room - notes.length, spinner, metered, paint });
  const task = roomy ? [paint('quiet', `  ${oneLine(status.task.text || status.task.id, width)}`)] : [];
  const parts = [
    [heading(status, spinner, width, paint), ...task],
    table,
    notes,
    metered ? [capBar(status, width, paint)] : [],
  ];
  return parts
    .filter((part) => part.length > 0)
    .flatMap((part, index) => (roomy && index > 0 ? ['', ...part] : part))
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

/** What a person should know before the verdict, the most pressing first. */
function noteLines(status: Status, width: number, paint: Paint): string[] {
  const failing = status.checks.filter(({ base }) => base !== null && base !== 'passed');
  // A task check that is red on the base is the job itself. A project check that is red there is trouble.
  const baseNotes = [...new Map(failing.map((check) => [check.command, check])).values()]
    .toSorted((a, b) => Number(a.assignment !== null) - Number(b.assignment !== null))
    .map(({ base, command, source }) => {
      const expected = base === 'failed' && source !== 'project';
      const words = `${base === 'error' ? 'cannot run' : checkMark(base).word} on the base:`;
      return `  ${paint(expected ? 'quiet' : 'warn', `${checkMark(base).sign} ${words}`)} ${oneLine(command, width)}`;
    });
  const caught = [...setbacks(status)].flatMap(([id, spans]) =>
    spans
      .slice(-1)
      .map(
        ({ reason, detail }) =>
          `  ${paint('warn', `↻ ${oneLine(id)} was sent back:`)} ${oneLine(detail ?? reason, width)}`,
      ),
  );
  const warnings = status.warnings.slice(-3).flatMap(({ message }) =>
    wrapAnsi(oneLine(message, width * 2), Math.max(1, width - 4), { hard: true })
      .split('\n')
      .map((line, index) => `  ${index === 0 ? paint('warn', '!') : ' '} ${line}`),
  );
  const more =
    baseNotes.length > 4 ? [paint('quiet', `  … and ${baseNotes.length - 3} more on the base`)] : baseNotes.slice(3);
  return [...baseNotes.slice(0, 3), ...more, ...caught.slice(-3), ...warnings];
}

function capBar({ budget }: Status, width: number, paint: Paint): string {
  const share = Math.min(1, budget.counted_tokens / budget.max_tokens);
  const cost = budget.cost === undefined ? '' : ` · ${money(budget.cost)}`;
  const about = budget.metering === 'estimated' ? '~' : '';
  const figures = `${about}${compact(budget.counted_tokens)} of ${compact(budget.max_tokens)} tokens${cost}`;
  const length = Math.min(WIDEST_BAR, width - figures.length - 4);
  if (length < 5) return `  ${figures}`;
  const filled = Math.ceil(share * length);
  const bar = paint(share < 0.8 ? 'busy' : 'warn', '━'.repeat(filled)) + paint('quiet', '─'.repeat(length - filled));
  return `  ${bar}  ${figures}`;
}
