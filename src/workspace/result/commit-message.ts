import type { Assignment } from '../../plan/assignment.ts';
import { oneLine, printable } from '../../support/text.ts';

const SUBJECT_LENGTH = 72;
const BODY_LENGTH = 4000;

/** The assignment's first sentence as the subject, the rest as the body, and the run in a trailer. */
export function commitMessage({ id, text }: Assignment, run: string): string {
  const whole = printable(text).trim();
  const first = /^.*?(?=(?<!\b(?:e\.g|i\.e|vs|etc))[.:](?:\s+\p{Lu}|\s*$)|$)/mu.exec(whole)?.[0] ?? '';
  const sentence = oneLine(first.replace(/^[#*\-\s]+/, ''), 1000);
  const fits = sentence.length <= SUBJECT_LENGTH;
  const subject = fits ? sentence : sentence.slice(0, SUBJECT_LENGTH + 1).replace(/[\s,;:]+\S*$/, '');
  const rest = (fits ? whole.slice(first.length).replace(/^[.:]/, '') : whole).trim().slice(0, BODY_LENGTH);
  const body = rest.replace(/(?=[^\n]{73})([^\n]{1,72}) /g, '$1\n');
  const paragraphs = [subject || `Work on ${id}`, body, `Fak-Run: ${run}\nFak-Assignment: ${id}`];
  return `${paragraphs
    .filter(Boolean)
    .join('\n\n')
    .replace(/\p{Cs}/gu, '')}\n`;
}
