import sliceAnsi from 'slice-ansi';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { openQuestions } from '../../status/questions.ts';
import type { Status } from '../../status/schema.ts';
import { oneLine, printable } from '../../support/text.ts';
import { answerCommand } from '../messages.ts';
import type { Paint } from '../paint.ts';
import type { Asking } from './answering.ts';
import type { Typed } from './keyboard.ts';

const PROMPT = '  Your answer: ';
const CARET = '█';
const SHOWN_AFTER_CARET = 10;

const shown = (text: string): string => printable(text).replaceAll('\n', '↵').replaceAll('\t', ' ');

/** The part of the typed text around the cursor that fits in `width` columns. */
function aroundCursor({ text, cursor }: Typed, width: number): string {
  const before = shown(text.slice(Math.max(0, cursor - 2 * width), cursor));
  const after = shown(text.slice(cursor, cursor + width));
  const excess = stringWidth(before) + Math.min(stringWidth(after), SHOWN_AFTER_CARET) - (width - 3);
  return `${excess > 0 ? `…${sliceAnsi(before, excess)}` : before}${CARET}${after}`;
}

/** One worker's question in at most `height` lines, and the way to answer it. */
export function questionLines(
  status: Status,
  { asking, paint }: { asking?: Asking; paint: Paint },
  width: number,
  height: number,
): string[] {
  const questions = openQuestions(status);
  const question = questions.find(({ id }) => id === asking?.assignment) ?? questions[0];
  if (!question) return [];
  const { id, claim } = question;
  const typed = asking?.assignment === id ? asking.typed : undefined;
  const place = questions.length > 1 ? `${questions.indexOf(question) + 1} of ${questions.length}` : '';
  const hint = place && typed ? `${place}, Enter on an empty line shows the next` : place;
  const title = `  ${paint('strong', paint('warn', `? ${oneLine(id)} asks`))}  ${paint('quiet', hint)}`.trimEnd();
  const command = answerCommand(status, id);
  const ending = [
    ...(asking?.failure ? [paint('bad', `  ${oneLine(asking.failure, width)}`)] : []),
    typed ? PROMPT + aroundCursor(typed, width - PROMPT.length) : paint('quiet', `  ${oneLine(command, width)}`),
  ];
  const room = Math.max(1, height - 1 - ending.length);
  const lines = wrapAnsi(oneLine(claim?.summary ?? '', 8000), Math.max(1, width - 6), { hard: true }).split('\n');
  const text = lines.length > room ? [...lines.slice(0, room - 1), `… ${lines.at(-1)}`] : lines;
  return [title, ...text.map((line) => `  ${paint('quiet', '│')} ${line}`), ...ending].slice(-Math.max(1, height));
}
