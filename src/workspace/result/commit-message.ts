import { wholeSentences } from '../../support/sentences.ts';
import { printable } from '../../support/text.ts';
import { asSubject, openingOf, type SubjectContext, subjectOfChanges } from './commit-subject.ts';
import { inertLines, inertWords } from './inert-text.ts';

const BODY_LENGTH = 3000;

/** A line is never broken before a word that would make the next one a trailer, a comment or a patch. */
const LINE_BREAK = /(?=[^\n]{73})([^\n]{1,72}) (?![\s#>-]|\S+ ?:|diff |breaking)/gi;

export interface CommitFacts extends SubjectContext {
  /** The message that the worker wrote for all of these changes. */
  proposed?: string;
  assignment: { id: string; text: string };
  run: string;
  /** `Name <address>`, if git knows who the user is. */
  signer?: string;
}

function bodyOf(text: string, userWords: string): string {
  const inert = inertWords(inertLines(printable(text.replace(/\p{Cs}/gu, '')), userWords), userWords);
  const tidy = inert.replace(/\n\s*\n/g, '\n\n').replace(/^\n+/, '');
  return wholeSentences(tidy.trimEnd(), BODY_LENGTH)
    .split('\n')
    .map((line) => (/^(?: {4}|\t)/.test(line) ? line : line.replace(LINE_BREAK, '$1\n')).trimEnd())
    .join('\n');
}

/**
 * The worker's message, in the style of the repository. Where it gave none, the subject is the assignment's first
 * sentence or else names the files. The rest of an assignment tells a worker how to work, so it is left out.
 */
export function commitMessage(facts: CommitFacts): string {
  const { proposed = '', assignment, run, signer, style, userWords } = facts;
  const [firstLine = '', ...rest] = proposed.trim().split(/\n(?![ \t]*\p{Ll})/u);
  const own = asSubject(firstLine, facts);
  const opening = openingOf(assignment.text);
  const fitting = own ?? asSubject(opening, facts);
  // What was too long for a subject opens the body, whole.
  const tooLong = proposed.trim() || (fitting || !userWords.includes(opening) ? '' : opening);
  const trailers = [`Fak-Run: ${run}`, `Fak-Assignment: ${assignment.id}`];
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
