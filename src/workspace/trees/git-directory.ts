import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { readIfThere } from '../../support/files.ts';
import { filtersIn } from '../git/filters.ts';
import { git, type Repository, settingsOf } from '../git/git.ts';
import { quotedForGit } from '../git/quoting.ts';
import { type Setting, usersGitFile } from '../git/settings.ts';
import type { Checkout } from './sources.ts';
import { filterConfig } from './workspace-filters.ts';

/** Settings by which git trusts an index for a copy of its files, which has other inodes and change times. */
export const TRUST_COPIED_INDEX = ['checkStat=minimal', 'trustctime=false'];

const usersFile = ({ commonDir }: Repository, name: string): string | undefined => readIfThere(join(commonDir, name));

const lineEndsIn = (settings: readonly Setting[]): string[] =>
  settings
    .filter(({ key }) => key === 'core.autocrlf' || key === 'core.eol')
    .map(({ key, value = 'true' }) => `${key.slice('core.'.length)}=${quotedForGit(value)}`);

/** What no commit holds, and changes how files are checked out. Git does not notice when any of it changes. */
export async function conversionsOf(repository: Repository): Promise<unknown> {
  const settings = await settingsOf(repository);
  const attributes = [usersFile(repository, 'info/attributes'), usersGitFile(settings, 'attributes')];
  return [lineEndsIn(settings), filtersIn(settings), attributes];
}

/** The repository's objects, and those that it borrows, as a clone made with `--reference` does. */
export function objectDirectories(repository: Repository): string[] {
  const own = join(repository.commonDir, 'objects');
  const borrowed = usersFile(repository, 'objects/info/alternates')?.match(/^[^#\n].*$/gm) ?? [];
  return [own, ...borrowed.map((directory) => resolve(own, directory))];
}

/** Makes git in a workspace see this commit as checked out. */
export function pointGitAt(files: string, commit: string, index: string): void {
  mkdirSync(join(files, '.git'), { recursive: true });
  writeFileSync(join(files, '.git/HEAD'), `${commit}\n`);
  copyFileSync(index, join(files, '.git/index'));
}

export function listRefs(repository: Repository): Promise<Buffer> {
  const kinds = ['refs/heads', 'refs/tags', 'refs/remotes'];
  return git(repository, ['for-each-ref', '--format=%(objectname) %(refname)', ...kinds]);
}

/** Commits in a workspace are thrown away, so they need neither the user's name nor their key and hooks. */
function configOf({ snapshot }: Checkout, settings: readonly Setting[]): string {
  const isSha256 = snapshot.commit.length > 40;
  return `[core]
repositoryFormatVersion=${Number(isSha256)}
hooksPath=.git/hooks
fsmonitor=false
${[...TRUST_COPIED_INDEX, ...lineEndsIn(settings)].join('\n')}
[user]\nname=fak\nemail=fak@localhost
[commit]\ngpgSign=false
[tag]\ngpgSign=false
[gc]\nauto=0
[submodule]\nactive=.
${isSha256 ? '[extensions]\nobjectFormat=sha256\n' : ''}`;
}

interface GitDirectoryParts {
  refs: Buffer;
  /** The path at which commands find the user's objects. */
  objects: string;
  settings: readonly Setting[];
}

/** A git directory of the workspace's own, which borrows the user's objects and knows their branches and tags. */
export function writeGitDirectory(
  checkout: Checkout,
  files: string,
  { refs, objects, settings }: GitDirectoryParts,
): void {
  const copied = ['info/exclude', 'info/attributes', 'shallow'];
  const contents = {
    config: configOf(checkout, settings) + filterConfig(filtersIn(settings)),
    'packed-refs': refs,
    'objects/info/alternates': `${objects}\n`,
    ...Object.fromEntries(copied.map((name) => [name, usersFile(checkout.repository, name)])),
  };
  mkdirSync(join(files, '.git/refs'), { recursive: true });
  for (const [name, content] of Object.entries(contents)) {
    const path = join(files, '.git', name);
    mkdirSync(dirname(path), { recursive: true });
    if (content === undefined) rmSync(path, { force: true });
    else writeFileSync(path, content);
  }
}
