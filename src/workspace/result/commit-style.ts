import * as z from 'zod';
import * as field from '../../support/field.ts';
import { gitAnswer, type Repository } from '../git/git.ts';

const COMMITS_READ = 50;
const EXAMPLES = 5;
const USUAL_SUBJECT_LENGTH = 72;
const MAX_SUBJECT_LENGTH = 100;

/** How most of a repository's recent commits are worded. */
export const CommitStyle = z.object({
  prefix: z
    .enum(['conventional', 'area', 'none'])
    .describe('What stands before the words of a subject: "fix(parser): ", "parser: " or nothing.'),
  first_letter: z
    .enum(['upper', 'lower'])
    .optional()
    .describe('The first letter after the prefix. Absent if the history does not tell.'),
  full_stop: field.flag('Subjects end with a full stop.'),
  sign_off: field.flag('Commits are signed off.'),
  longest_subject: field.number('The most characters that a subject may have.'),
  examples: field.texts('Recent subjects, to show to the workers.'),
});
export type CommitStyle = z.infer<typeof CommitStyle>;

const CONVENTIONAL_PREFIX = /^(?:feat|fix|docs|style|refactor|perf|tests?|build|ci|chore|revert)(?:\([^()]*\))?!?: /i;
const AREA_PREFIX = /^[\w./*-]+(?:, ?[\w./*-]+)*(?:\([^()]*\))?!?: /;

/** Git, a forge or a release tool wrote these, or they are too short to have a style. */
const SAYS_NOTHING = /^(?:\S*$|Merge |Revert "|(?:fixup|squash|amend)! |(?:initial|first) commit)/i;

/** The number of a ticket or a pull request. An agent would make one up if it saw them in the examples. */
const NUMBERS = /^\[?[A-Z]{2,10}-\d+\]?:? | \([#!]\d+\)$/g;

export interface SubjectParts {
  kind: CommitStyle['prefix'];
  prefix: string;
  words: string;
}

export function subjectParts(subject: string): SubjectParts {
  const conventional = CONVENTIONAL_PREFIX.exec(subject)?.[0];
  const prefix = conventional ?? AREA_PREFIX.exec(subject)?.[0] ?? '';
  const otherKind = prefix ? 'area' : 'none';
  return { kind: conventional ? 'conventional' : otherKind, prefix, words: subject.slice(prefix.length) };
}

const most = <T>(items: readonly T[], holds: (item: T) => boolean): boolean =>
  items.filter(holds).length > items.length / 2;

function usualPrefix(subjects: readonly SubjectParts[]): CommitStyle['prefix'] {
  if (most(subjects, ({ kind }) => kind === 'conventional')) return 'conventional';
  // `docs: ` and `ci: ` are also areas.
  return most(subjects, ({ kind }) => kind !== 'none') ? 'area' : 'none';
}

function usualFirstLetter(subjects: readonly SubjectParts[]): CommitStyle['first_letter'] {
  if (most(subjects, ({ words }) => /^\p{Lu}/u.test(words))) return 'upper';
  return most(subjects, ({ words }) => /^\p{Ll}/u.test(words)) ? 'lower' : undefined;
}

/** The style of these commits, the newest first. */
export function styleOf(commits: readonly { subject: string; signedOff: boolean }[]): CommitStyle {
  const subjects = commits
    .map(({ subject }) => subject.replace(NUMBERS, ''))
    .filter((subject) => !SAYS_NOTHING.test(subject));
  const parts = subjects.map(subjectParts);
  const prefix = usualPrefix(parts);
  const typical = parts.filter(({ kind }) => (kind === 'none') === (prefix === 'none'));
  const examples = typical.map((each) => each.prefix + each.words);
  const lengths = examples.map(({ length }) => length).sort((a, b) => a - b);
  const longButCommon = lengths[Math.floor(lengths.length * 0.8)] ?? 0;
  return {
    prefix,
    first_letter: usualFirstLetter(typical),
    full_stop: most(subjects, (subject) => subject.endsWith('.')),
    sign_off: most(commits, ({ signedOff }) => signedOff),
    longest_subject: Math.min(Math.max(longButCommon, USUAL_SUBJECT_LENGTH), MAX_SUBJECT_LENGTH),
    examples: examples.filter(({ length }) => length <= MAX_SUBJECT_LENGTH).slice(0, EXAMPLES),
  };
}

/** Reads the commits that lead to this one. Those of bots do not count, since a bot has a style of its own. */
export async function readCommitStyle(repository: Repository, commit: string): Promise<CommitStyle> {
  const format = '--format=%an%x1f%s%x1f%(trailers:key=Signed-off-by)';
  const options = ['-z', '--no-merges', '--encoding=UTF-8', `--max-count=${COMMITS_READ}`, format];
  const log = await gitAnswer(repository, 'log', '--no-show-signature', ...options, commit, '--');
  const commits = (log ?? '').split('\0').flatMap((record) => {
    const [author = '', subject, signOff] = record.split('\x1f');
    return subject === undefined || author.endsWith('[bot]') ? [] : [{ subject, signedOff: Boolean(signOff) }];
  });
  return styleOf(commits);
}
