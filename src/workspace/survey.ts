import { splitRecords } from './file-names.ts';
import { git, type Repository } from './git.ts';

/** What one `git status` tells of the user's checkout. Directories end in a slash. */
export interface Survey {
  head: string | undefined;
  /** Tracked files that differ from `HEAD`, staged or not. */
  edited: string[];
  unmerged: string[];
  untracked: string[];
  ignored: string[];
}

export async function surveyCheckout(repository: Repository): Promise<Survey> {
  const flags =
    '--porcelain=v2 -z --branch --no-ahead-behind --no-renames -uall --ignored=matching --ignore-submodules=dirty';
  const records = splitRecords(await git(repository, ['status', ...flags.split(' ')]));
  const paths = (kind: string, fields: number): string[] =>
    records.filter((record) => record.startsWith(kind)).map((record) => record.split(' ').slice(fields).join(' '));
  return {
    head: paths('# branch.oid ', 2).find((commit) => commit !== '(initial)'),
    edited: paths('1 ', 8),
    unmerged: paths('u ', 10),
    untracked: paths('? ', 1),
    ignored: paths('! ', 1),
  };
}
