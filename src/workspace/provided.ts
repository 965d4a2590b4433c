import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isAtOrUnder, parentsOf, splitRecords } from './file-names.ts';
import { git, type Repository } from './git.ts';
import type { Snapshot } from './snapshot.ts';
import type { Survey } from './survey.ts';

const DEPENDENCY =
  /(^|\/)(node_modules|bower_components|jspm_packages|\.venv|vendor|vendor\/bundle|Pods|\.yarn\/(cache|unplugged|install-state\.gz)|\.pnp\.(cjs|loader\.mjs|data\.json))$/;

/** An ignored file or directory of the user's checkout, of which each workspace gets a private copy. */
export interface Provided {
  path: string;
  /** Where it really is: it may be a link. */
  source: string;
  isDirectory: boolean;
}

const bare = (path: string): string => path.replace(/\/$/, '');

async function included(repository: Repository, ignored: ReadonlySet<string>): Promise<string[]> {
  if (!existsSync(join(repository.root, '.worktreeinclude'))) return [];
  const query = ['ls-files', '-z', '--others', '--ignored', '--exclude-from=.worktreeinclude'];
  const [files, directories] = await Promise.all([git(repository, query), git(repository, [...query, '--directory'])]);
  return [...splitRecords(directories), ...splitRecords(files)].map(bare).filter((path) => isAtOrUnder(path, ignored));
}

export async function findProvided(repository: Repository, survey: Survey, base: Snapshot): Promise<Provided[]> {
  const ignored = survey.ignored.map(bare);
  const isDependency = (path: string): boolean =>
    DEPENDENCY.test(path) || existsSync(join(repository.root, path, 'pyvenv.cfg'));
  const dependencies = new Set([...new Set([...ignored, ...ignored.flatMap(parentsOf)])].filter(isDependency));
  const paths = new Set([
    // Git lists what is in a directory that ignores itself. One that holds tracked files too is provided piece by piece.
    ...ignored.flatMap((path) => {
      if (!isAtOrUnder(path, dependencies) || basename(path) === '__pycache__') return [];
      return [parentsOf(path).find((parent) => dependencies.has(parent) && !base.has(parent)) ?? path];
    }),
    ...(await included(repository, new Set(ignored))),
  ]);
  return [...paths]
    .filter((path) => !isAtOrUnder(dirname(path), paths) && !base.has(path) && existsSync(join(repository.root, path)))
    .filter((path) => !parentsOf(path).some((parent) => base.entry(parent)))
    .map((path) => {
      const source = realpathSync.native(join(repository.root, path));
      return { path, source, isDirectory: statSync(source).isDirectory() };
    });
}
