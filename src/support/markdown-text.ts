import { JOINER, oneLine, plural, printable } from './text.ts';

/** A pull request's body often becomes a commit message, where even code can close an issue. */
function withoutClosingKeywords(text: string): string {
  return text.replace(
    /(clos|fi|resolv)(?=(?:e[sd]?|x|xe[sd])\b[:\s]{1,20}(?:[\w./-]{0,200}#\d|gh-\d|https?:))/gi,
    `$1${JOINER}`,
  );
}

/** Someone else's words as one line of plain text, also safe in a table's cell. */
export function prose(text: string, limit = 500): string {
  return withoutClosingKeywords(oneLine(text, limit))
    .replace(/@|#(?=\d)|:(?=\/\/)|www(?=\.)|gh(?=-\d)/gi, `$&${JOINER}`)
    .replace(/[\\`*[\]|~$#]|(?<![a-z\d])_|_(?![a-z\d])|^[-+=]|(?<=^\d+)[.)]|:(?=[\w+-]+:)/g, '\\$&')
    .replace(/[&<>]/g, (sign) => `&${{ '&': 'amp', '<': 'lt', '>': 'gt' }[sign]};`)
    .replace(/\\`(.+?)\\`/g, '<code>$1</code>');
}

/** A path or a command. An odd one goes in a tag, since no escape keeps `\|` whole in a table's code span. */
export function code(text: string, limit = 200): string {
  return /^[\w ./:=,+-]+$/.test(text)
    ? `\`${withoutClosingKeywords(oneLine(text, limit))}\``
    : `<code>${prose(text, limit)}</code>`;
}

/** Lines in a fence that none of them can end. */
export function fenced(lines: readonly string[], language = 'text'): string {
  const text = withoutClosingKeywords(printable(lines.join('\n'))).replace(/`{10}(?=`)/g, `$&${JOINER}`);
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** As many whole items as fit in `room` bytes, and a word on the rest. */
export function fitting(room: number, items: string[], noun: string, separator = '\n'): string {
  let used = 0;
  const kept = items.filter((item) => (used += Buffer.byteLength(item + separator)) <= room);
  const rest = items.length - kept.length;
  return `${kept.join(separator)}${rest > 0 ? `\n\n_${plural(rest, `more ${noun}`)} left out for length._` : ''}`.trim();
}
