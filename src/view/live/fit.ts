import sliceAnsi from 'slice-ansi';
import stringWidth from 'string-width';

/** The text, cut with an ellipsis if it takes more columns than `width`. */
export function cut(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;
  return width < 1 ? '' : `${sliceAnsi(text, 0, width - 1)}…`;
}

/** The text in exactly `width` columns. */
export function cell(text: string, width: number): string {
  const shown = cut(text, width);
  return shown + ' '.repeat(Math.max(0, width - stringWidth(shown)));
}

/** The rows that find room, in their own order. If some do not, the lowest ranks stay, and a line is left to count the rest. */
export function fitRows<Row>(
  rows: Row[],
  height: number,
  rankOf: (row: Row) => number,
): { shown: Row[]; hidden: Row[] } {
  const room = rows.length <= height ? height : Math.max(0, height - 1);
  const kept = new Set(rows.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, room));
  return { shown: rows.filter((row) => kept.has(row)), hidden: rows.filter((row) => !kept.has(row)) };
}
