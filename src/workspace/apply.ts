import type { Result } from '../journal/records.ts';
import { FakError } from '../support/errors.ts';
import { listed, oneLine } from '../support/text.ts';
import { diffBetween } from './diff.ts';
import { splitRecords } from './file-names.ts';
import { type Repository, tryGit } from './git.ts';
import { assertNoOperationInProgress } from './repository.ts';

export interface Applied {
  paths: string[];
  /** The working tree held the result before. */
  already: boolean;
}

/** Lays a result's own diff on the working tree, whole or not at all. The index and `HEAD` stay as they are. */
export async function applyResult(repository: Repository, { base, commit }: Result): Promise<Applied> {
  assertNoOperationInProgress(repository);
  const [input, names] = await Promise.all([
    diffBetween(repository, base, commit, ['-p', '--binary', '--full-index', '--no-renames']),
    diffBetween(repository, base, commit, ['--name-only', '-z', '--no-renames']),
  ]);
  const paths = splitRecords(names);
  const config = ['apply.ignoreWhitespace=no'];
  const apply = (...flags: string[]) =>
    tryGit(repository, ['apply', '--whitespace=nowarn', ...flags], { input, config });
  if (paths.length === 0) return { paths, already: true };
  const { code, stderr } = await apply();
  if (code === 0) return { paths, already: false };
  if ((await apply('--reverse', '--check')).code === 0) return { paths, already: true };
  const inTheWay = paths.filter((path) => stderr.includes(` ${path}:`) || stderr.includes(`'${path}'`));
  const cause = inTheWay.length > 0 ? `your changes to ${listed(inTheWay, 50)} are in the way` : oneLine(stderr, 600);
  throw new FakError(
    `Nothing was applied: ${cause}. Commit or stash them and try again, or merge the result: git cherry-pick ${base.slice(0, 12)}..${commit.slice(0, 12)}`,
  );
}
