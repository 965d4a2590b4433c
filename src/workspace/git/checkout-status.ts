import { isNamedLikeSecret } from '../../support/secret-names.ts';
import { splitRecords } from '../file-names.ts';
import { git, type Repository, settingsOf } from './git.ts';

/** What one `git status` tells of the user's checkout. Directories end in a slash. */
export interface CheckoutStatus {
  head: string | undefined;
  /** Undefined for a detached `HEAD`. */
  branch?: string;
  /** Tracked files that differ from `HEAD`, staged or not. */
  edited: string[];
  /** Of those, the ones whose file differs from the index, and the ones whose file is gone. */
  unstaged: string[];
  removed: string[];
  unmerged: string[];
  untracked: string[];
  ignored: string[];
  /** Untracked files that are named like a secret. They are in no other list. */
  secrets: string[];
}

/** A link to another checkout's dependencies counts as ignored, though a rule that ends in a slash misses it. */
export const LINKED_DEPENDENCIES = /(^|\/)(node_modules|\.venv)$/;

export async function readCheckoutStatus(repository: Repository): Promise<CheckoutStatus> {
  const flags =
    '--porcelain=v2 -z --branch --no-ahead-behind --no-renames -uall --ignored=matching --ignore-submodules=dirty';
  // The checkout that follows needs the settings, and reading them now costs no time.
  const [status] = await Promise.all([git(repository, ['status', ...flags.split(' ')]), settingsOf(repository)]);
  const records = splitRecords(status);
  const paths = (kind: RegExp, fields: number): string[] =>
    records.filter((record) => kind.test(record)).map((record) => record.split(' ').slice(fields).join(' '));
  const untracked = paths(/^\? /, 1);
  // `git add --intent-to-add` has stored nothing yet, so such a file counts as untracked.
  const newFiles = [...untracked.filter((path) => !path.endsWith('/')), ...paths(/^1 \.A/, 8)];
  const secrets = new Set(newFiles.filter(isNamedLikeSecret));
  return {
    head: paths(/^# branch\.oid /, 2).find((commit) => commit !== '(initial)'),
    branch: paths(/^# branch\.head /, 2).find((name) => name !== '(detached)'),
    edited: paths(/^1 /, 8).filter((path) => !secrets.has(path)),
    unstaged: paths(/^1 .[^.D]/, 8).filter((path) => !secrets.has(path)),
    removed: paths(/^1 .D/, 8),
    unmerged: paths(/^u /, 10),
    untracked: untracked.filter((path) => !LINKED_DEPENDENCIES.test(path) && !secrets.has(path)),
    ignored: [...paths(/^! /, 1), ...untracked.filter((path) => LINKED_DEPENDENCIES.test(path))],
    secrets: [...secrets],
  };
}
