import { copyFileSync, existsSync, mkdirSync, realpathSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { shortDigest } from '../../support/digest.ts';
import { isWithin } from '../../support/files.ts';
import { isAtOrUnder, parentsOf, splitRecords } from '../file-names.ts';
import type { CheckoutStatus } from '../git/checkout-status.ts';
import { git, type Repository } from '../git/git.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { mirrorOrRemake } from './mirror.ts';

/** What an install leaves in a checkout. Of a Python project, that includes the version that it takes from git's tags. */
const DEPENDENCY =
  /(^|\/)(node_modules|bower_components|jspm_packages|\.venv|[^/]+\.egg-info|_version\.py|vendor|vendor\/bundle|Pods|\.yarn\/(cache|unplugged|install-state\.gz)|\.pnp\.(cjs|loader\.mjs|data\.json))$/;

/** Where the copy of a virtual environment from outside the checkout is kept. No tool looks there. */
const ACTIVATED_VENV = '.git/fak/venv';

/** An ignored file or directory of the user's, of which each workspace gets a private copy. */
export interface IncludedPath {
  path: string;
  /** Where it really is: it may be a link. */
  source: string;
  /** A `link` points into the workspace. `outside` lies outside the checkout, and commands see it at `source`. */
  kind: 'file' | 'directory' | 'link' | 'outside';
}

export const isDirectory = ({ kind }: IncludedPath): boolean => kind === 'directory' || kind === 'outside';

const withoutSlash = (path: string): string => path.replace(/\/$/, '');
const isVirtualEnvironment = (directory: string): boolean => existsSync(join(directory, 'pyvenv.cfg'));

export const isDependency = (root: string, path: string): boolean =>
  DEPENDENCY.test(path) || isVirtualEnvironment(join(root, path));

async function listedInWorktreeinclude(repository: Repository, ignored: ReadonlySet<string>): Promise<string[]> {
  if (!existsSync(join(repository.root, '.worktreeinclude'))) return [];
  const query = ['ls-files', '-z', '--others', '--ignored', '--exclude-from=.worktreeinclude'];
  const [files, directories] = await Promise.all([git(repository, query), git(repository, [...query, '--directory'])]);
  return [...splitRecords(directories), ...splitRecords(files)]
    .map(withoutSlash)
    .filter((path) => isAtOrUnder(path, ignored));
}

export async function findIncluded(
  repository: Repository,
  status: CheckoutStatus,
  base: Snapshot,
): Promise<IncludedPath[]> {
  const { root } = repository;
  const ignored = status.ignored.map(withoutSlash);
  const dependencies = new Set(
    [...new Set([...ignored, ...ignored.flatMap(parentsOf)])].filter((path) => isDependency(root, path)),
  );
  const paths = new Set([
    // Git lists what is in a directory that ignores itself. One that holds tracked files too is included file by file.
    ...ignored.flatMap((path) => {
      if (!isAtOrUnder(path, dependencies) || basename(path) === '__pycache__') return [];
      return [parentsOf(path).find((parent) => dependencies.has(parent) && !base.has(parent)) ?? path];
    }),
    ...(await listedInWorktreeinclude(repository, new Set([...ignored, ...status.secrets]))),
  ]);
  return [...paths]
    .filter((path) => !isAtOrUnder(dirname(path), paths) && !base.has(path) && existsSync(join(root, path)))
    .filter((path) => !parentsOf(path).some((parent) => base.entry(parent)))
    .flatMap((path): IncludedPath[] => {
      const source = realpathSync.native(join(root, path));
      const inner = relative(root, source) || '.';
      // A copy of what such a link leads to would show the user's files in place of the result.
      if (inner !== path && (base.has(inner) || isAtOrUnder(inner, paths))) return [{ path, source, kind: 'link' }];
      const stats = statSync(source);
      if (isWithin(root, source) || !(stats.isFile() || stats.isDirectory())) return [];
      return [{ path, source, kind: stats.isFile() ? 'file' : 'directory' }];
    });
}

/** The activated virtual environment, if it lies outside the checkout. */
export function activatedEnvironment({ root }: Repository): IncludedPath | undefined {
  const named = process.env.VIRTUAL_ENV;
  const source = named && isVirtualEnvironment(named) && realpathSync.native(named);
  if (!source || isWithin(source, root) || isWithin(root, source)) return undefined;
  return { path: ACTIVATED_VENV, source, kind: 'outside' };
}

/** Copies into the cached checkout in `base`. Of a directory, only what changed since the last run is written. */
export async function copyIncluded(
  { root }: Repository,
  base: string,
  included: readonly IncludedPath[],
): Promise<void> {
  if (!included.some(({ path }) => path === ACTIVATED_VENV))
    rmSync(join(base, 'files', ACTIVATED_VENV), { recursive: true, force: true });
  for (const { path, source, kind } of included) {
    const target = join(base, 'files', path);
    mkdirSync(dirname(target), { recursive: true });
    if (kind === 'file') copyFileSync(source, target);
    else if (kind === 'link') symlinkSync(relative(dirname(join(root, path)), source) || '.', target);
    else await mirrorOrRemake({ source, target, manifest: join(base, `manifest-${shortDigest(path)}`) });
  }
}
