import { dirname, relative, resolve } from 'node:path';
import { isWithin } from '../../support/files.ts';
import { type Repository, tryGit } from '../git/git.ts';
import { userDirectories } from '../git/repository.ts';
import { parseSettings, type Setting } from '../git/settings.ts';

async function readSettings(repository: Repository, pattern: string, type?: string): Promise<Setting[]> {
  const query = ['config', '-z', '--show-origin', ...(type ? [`--type=${type}`] : []), '--get-regexp', pattern];
  return parseSettings((await tryGit(repository, query)).stdout);
}

/** The user's git settings whose names fit a pattern. fak turns hooks off for its own commands, and that is left out. */
export async function userSettings(
  repository: Repository,
  pattern: string,
  type?: string,
): Promise<Map<string, string>> {
  const all = await readSettings(repository, pattern, type);
  const ours = all.findLast(({ key }) => key === 'core.hookspath');
  return new Map(all.filter((setting) => setting !== ours).map(({ key, value = '' }) => [key, value]));
}

/** The paths in the tree from which git reads settings, as after `git config include.path ../.gitconfig`. */
export async function settingsFilesInTree(repository: Repository): Promise<string[]> {
  const includes = await readSettings(repository, '^include(if\\..+)?\\.path$', 'path');
  const files = includes.map(({ source, value = '' }) =>
    resolve(repository.root, dirname(source.replace(/^file:/, '')), value),
  );
  return userDirectories(repository).flatMap((root) =>
    files.filter((file) => isWithin(file, root)).map((file) => relative(root, file)),
  );
}
