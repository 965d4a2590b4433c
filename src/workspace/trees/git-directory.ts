import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { readIfThere } from '../../support/files.ts';
import type { Filter } from '../git/filters.ts';
import { git, type Repository } from '../git/git.ts';
import type { Checkout } from './sources.ts';
import { filterConfig } from './workspace-filters.ts';

/** Settings by which git trusts an index for a copy of its files, which has other inodes and change times. */
export const TRUST_COPIED_INDEX = ['checkStat=minimal', 'trustctime=false'];

const usersFile = ({ commonDir }: Repository, name: string): string | undefined => readIfThere(join(commonDir, name));

const lineEndSettings = (repository: Repository): string[] =>
  usersFile(repository, 'config')?.match(/^[ \t]*(autocrlf|eol)[ \t]*=.*$/gim) ?? [];

/** The repository's untracked settings that change how files are checked out. */
export const localConversions = (repository: Repository): unknown => [
  lineEndSettings(repository),
  usersFile(repository, 'info/attributes'),
];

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
function configOf({ repository, snapshot }: Checkout): string {
  const isSha256 = snapshot.commit.length > 40;
  return `[core]
repositoryFormatVersion=${Number(isSha256)}
hooksPath=.git/hooks
fsmonitor=false
${[...TRUST_COPIED_INDEX, ...lineEndSettings(repository)].join('\n')}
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
  filters: readonly Filter[];
}

/** A git directory of the workspace's own, which borrows the user's objects and knows their branches and tags. */
export function writeGitDirectory(
  checkout: Checkout,
  files: string,
  { refs, objects, filters }: GitDirectoryParts,
): void {
  const copied = ['info/exclude', 'info/attributes', 'shallow'];
  const contents = {
    config: configOf(checkout) + filterConfig(filters),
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
