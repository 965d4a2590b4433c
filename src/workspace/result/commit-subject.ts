import { posix } from 'node:path';
import { firstSentence } from '../../support/sentences.ts';
import { plural, printable } from '../../support/text.ts';
import type { Change } from '../git/change.ts';
import { type CommitStyle, subjectParts } from './commit-style.ts';
import { inertWords } from './inert-text.ts';

export interface SubjectContext {
  style: CommitStyle;
  changes: readonly Change[];
  /** The task, and all that the user has said since. */
  userWords: string;
}

const DOCUMENT = /\.(?:md|mdx|rst|adoc)$|^docs?\//i;
const TEST = /(?:^|\/)(?:tests?|spec|__tests__)\/|[._](?:test|spec)\.\w+$|(?:^|\/)test_[^/]*$/;

/** The first that matches a subject's words gives its type. A release tool makes a minor version of `feat`. */
const TYPE_BY_VERB = {
  fix: /^(?:fix|mend|repair|correct|prevent|stop|avoid|handle|resolve|address)/i,
  refactor: /^(?:refactor|rename|move|extract|simplify|split|inline)/i,
  perf: /^(?:speed|optimi[sz]e)/i,
  feat: /^(?:add|implement|support|introduce|create|allow|finish|complete|build|write)/i,
};

function conventionalType(words: string, changes: readonly Change[]): string {
  if (changes.every(({ path }) => DOCUMENT.test(path))) return 'docs';
  if (changes.every(({ path }) => TEST.test(path))) return 'test';
  return Object.entries(TYPE_BY_VERB).find(([, verbs]) => verbs.test(words))?.[0] ?? 'chore';
}

/** The name of the one file that changed beside its tests, or of the directory that holds all such files. */
function areaOf(changes: readonly Change[]): string {
  const product = changes.filter(({ path }) => !TEST.test(path));
  const [first = [], ...others] = (product.length > 0 ? product : changes).map(({ path }) => path.split('/'));
  const differsAt = first.findIndex((name, depth) => others.some((other) => other[depth] !== name));
  const shared = differsAt < 0 ? posix.parse(first.at(-1) ?? '').name : first[differsAt - 1];
  return shared && /^[\w.-]{1,24}$/.test(shared) ? shared : 'all';
}

/** A name such as `parseDate` or `README` keeps its spelling. */
function withFirstLetter(words: string, { first_letter }: CommitStyle): string {
  if (!first_letter || !/^\p{L}[\p{Ll}'-]*(?:[\s,]|$)/u.test(words)) return words;
  return words.replace(/^./u, (letter) => (first_letter === 'upper' ? letter.toUpperCase() : letter.toLowerCase()));
}

function styled(subject: string, { style, changes }: SubjectContext): string {
  const { kind, prefix, words } = subjectParts(subject);
  const ended = (text: string): string => text.replace(/(?<!\.)[.:。]?$/, style.full_stop ? '.' : '');
  const sentence = ended(withFirstLetter(words, style));
  if (style.prefix === 'none') return kind === 'area' ? ended(subject) : sentence;
  if (style.prefix === 'area') return (kind === 'none' ? `${areaOf(changes)}: ` : prefix) + sentence;
  if (kind === 'conventional') return prefix.replace(/^\w+/, (type) => type.toLowerCase()) + sentence;
  const scope = /^[\w./-]+(?=: )/.exec(prefix);
  return `${conventionalType(words, changes)}${scope ? `(${scope[0].toLowerCase()})` : ''}: ${sentence}`;
}

/** The line as a subject in the repository's style. Undefined if it is too long for one: a subject is never cut. */
export function asSubject(line: string, context: SubjectContext): string | undefined {
  const plain = printable(line.replace(/\p{Cs}/gu, ''))
    .replace(/\s+/g, ' ')
    .replace(/^(?:[#*>-]+ | |(?:fixup|squash|amend)! |please,? )+/i, '')
    .replace(/^(\*\*|[`"])([^*`"]+)\1$/, '$2')
    .trim();
  if (!/\p{L}/u.test(plain)) return undefined;
  const subject = styled(inertWords(plain, context.userWords), context);
  return subject.length <= context.style.longest_subject ? subject : undefined;
}

/** The first sentence of a task or an assignment, unless it is a question. */
export function openingOf(text: string): string {
  // A line ends it too, unless the sentence goes on in the next one. So does a colon between two sentences.
  const [lines = ''] = firstSentence(text.trim().slice(0, 2000)).split(
    /\n(?![ \t]*\p{Ll})|(?<= \S+ \S+):\s+(?=\p{Lu}\p{Ll}* )/u,
  );
  return lines.endsWith('?') ? '' : lines;
}

function verbFor(changes: readonly Change[]): string {
  if (changes.every(({ before }) => !before)) return 'Add';
  return changes.every(({ after }) => !after) ? 'Remove' : 'Update';
}

/** A subject that says only which files changed. */
export function subjectOfChanges(context: SubjectContext): string {
  const { changes } = context;
  const verb = verbFor(changes);
  const count = `${verb} ${plural(changes.length, 'file')}`;
  const paths = changes.slice(0, 3).map(({ path }) => path);
  const more = changes.length > 1 ? ` and ${plural(changes.length - 1, 'more file')}` : '';
  const all = changes.length === paths.length && `${verb} ${paths.join(', ').replace(/, (?!.*, )/, ' and ')}`;
  const candidates = changes.length > 0 ? [all || '', `${verb} ${paths[0]}${more}`] : [];
  return candidates.map((line) => asSubject(line, context)).find(Boolean) ?? styled(count, context);
}
