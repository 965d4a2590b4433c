import { wholeSentences } from '../../support/sentences.ts';
import { printable } from '../../support/text.ts';
import { asSubject, openingOf, type SubjectContext, subjectOfChanges } from './commit-subject.ts';
import { inertLines, inertWords } from './inert-text.ts';

export const runTrailer = (run: string): string => `Fak-Run: ${run}`;

const BODY_LENGTH = 3000;
const COLUMNS = 72;

/** A line is never broken before a word that would make the next one a trailer, a comment or a patch. */
const lineBreaks = (columns: number): RegExp =>
  new RegExp(`(?=.{${columns + 1}})(.{1,${columns}}) (?![\\s#>-]|\\S+ ?:|diff |breaking)`, 'gi');

export interface CommitFacts extends SubjectContext {
  /** The message that the worker wrote for all of these changes. */
  proposed?: string;
  assignment: { id: string; text: string };
  run: string;
  /** `Name <address>`, if git knows who the user is. */
  signer?: string;
}

/** Code stays as it is, and the lines of a list's item stay under its first. */
function wrapped(text: string): string {
  let inCode = false;
  const lines = text.split('\n').map((line) => {
    if (line.startsWith('```')) inCode = !inCode;
    if (inCode || /^(?: {4}|\t)/.test(line)) return line;
    const [, mark = '', words = ''] = /^([-*] )?(.*)$/s.exec(line) ?? [];
    const broken = words.replace(lineBreaks(COLUMNS - mark.length), `$1\n${' '.repeat(mark.length)}`);
    return (mark + broken).trimEnd();
  });
  return lines.join('\n');
}

function bodyOf(text: string, userWords: string): string {
  const inert = inertWords(inertLines(printable(text.replace(/\p{Cs}/gu, '')), userWords), userWords);
  const tidy = inert.replace(/\n\s*\n/g, '\n\n').replace(/^\n+/, '');
  return wrapped(wholeSentences(tidy.trimEnd(), BODY_LENGTH));
}

/** Models put a message in a code fence, or escape its line ends twice. */
function unquoted(message: string): string {
  const bare = message.trim().replace(/^```\w*\n(.*)\n```$/s, '$1');
  return !bare.includes('\n') && bare.includes('\\n\\n') ? bare.replaceAll('\\n', '\n') : bare;
}

/**
 * The worker's message, in the style of the repository. Where it gave none, the subject is the assignment's first
 * sentence or else names the files. The rest of an assignment tells a worker how to work, so it is left out.
 */
export function commitMessage(facts: CommitFacts): string {
  const { assignment, run, signer, style, userWords } = facts;
  const proposed = unquoted(facts.proposed ?? '');
  // A long line that the next one goes on from is a wrapped sentence.
  const [firstLine = '', ...rest] = proposed.split(/(?<!.{60})\n|\n(?![ \t]*\p{Ll})/u);
  const own = asSubject(firstLine, facts);
  const opening = openingOf(assignment.text);
  const fitting = own ?? asSubject(opening, facts);
  // What was too long for a subject opens the body, whole.
  const tooLong = proposed || (fitting || !userWords.includes(opening) ? '' : opening);
  const trailers = [runTrailer(run), `Fak-Assignment: ${assignment.id}`];
  if (style.sign_off && signer) trailers.push(`Signed-off-by: ${signer}`);
  const paragraphs = [
    fitting ?? subjectOfChanges(facts),
    bodyOf(own ? rest.join('\n') : tooLong, userWords),
    trailers.join('\n'),
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

/** The subject and the body of a message that `commitMessage` made. */
export function messageParts(message: string): { subject: string; body: string } {
  const [subject = '', ...paragraphs] = message.split('\n\n').slice(0, -1);
  return { subject, body: paragraphs.join('\n\n') };
}
