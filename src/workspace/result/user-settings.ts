import { dirname, relative, resolve } from 'node:path';
import { isWithin } from '../../support/files.ts';
import { splitRecords } from '../file-names.ts';
import { type Repository, tryGit } from '../git/git.ts';
import { userDirectories } from '../git/repository.ts';

interface Setting {
  /** Such as `file:.git/config`. */
  origin: string;
  key: string;
  value: string;
}

async function readSettings(repository: Repository, pattern: string, type?: string): Promise<Setting[]> {
  const query = ['config', '-z', '--show-origin', ...(type ? [`--type=${type}`] : []), '--get-regexp', pattern];
  const records = splitRecords((await tryGit(repository, query)).stdout);
  return records.flatMap((origin, at) => {
    const [key = '', ...lines] = (records[at + 1] ?? '').split('\n');
    return at % 2 === 0 ? [{ origin, key, value: lines.join('\n') }] : [];
  });
}

/** The user's git settings whose names fit a pattern. fak turns hooks off for its own commands, and that is left out. */
export async function userSettings(
  repository: Repository,
  pattern: string,
  type?: string,
): Promise<Map<string, string>> {
  const all = await readSettings(repository, pattern, type);
  const ours = all.findLast(({ key }) => key === 'core.hookspath');
  return new Map(all.filter((setting) => setting !== ours).map(({ key, value }) => [key, value]));
}

/** The paths in the tree from which git reads settings, as after `git config include.path ../.gitconfig`. */
export async function settingsFilesInTree(repository: Repository): Promise<string[]> {
  const includes = await readSettings(repository, '^include(if\\..+)?\\.path$', 'path');
  const files = includes.map(({ origin, value }) =>
    resolve(repository.root, dirname(origin.replace(/^file:/, '')), value),
  );
  return userDirectories(repository).flatMap((root) =>
    files.filter((file) => isWithin(file, root)).map((file) => relative(root, file)),
  );
}
