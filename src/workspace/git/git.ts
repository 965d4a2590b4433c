import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { FakError } from '../../support/errors.ts';
import { type Captured, capture } from '../../support/exec.ts';
import { oneLine, shellWord } from '../../support/text.ts';
import { CHECKOUT_VARIABLE, type Filter, filtersIn, runInCheckout } from './filters.ts';
import { parseSettings, SETTINGS_QUERY, type Setting } from './settings.ts';

export interface Repository {
  root: string;
  gitDir: string;
  commonDir: string;
}

export interface GitOptions {
  input?: string | Buffer;
  /** An index of our own. Without one, a command may only read the user's. */
  index?: string;
  /** A tree of our own in place of the user's checkout. */
  workTree?: string;
  /** A command prefix under which `workTree` is mounted. */
  prefix?: string[];
  config?: string[];
}

const ALWAYS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'gc.auto=0',
  'core.quotePath=false',
  'core.safecrlf=false',
  'core.fsync=committed',
];
const OWN_INDEX = ['core.splitIndex', 'core.untrackedCache', 'core.ignoreStat'].map((key) => `${key}=false`);
const OWN_TREE = [
  'core.sparseCheckout=false',
  'core.fileMode=true',
  'core.symlinks=true',
  'submodule.recurse=false',
  'checkout.workers=0',
  'lfs.skipdownloaderrors=true',
];
/** Set by git for its hooks and aliases; they would point our commands at the user's index. */
const INHERITED = /^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|NAMESPACE|DIFF_OPTS|\w+_PATHSPECS)$/;

let environment: NodeJS.ProcessEnv | undefined;

/** The variables for a program that runs git as the user would. */
export function userEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name)));
}

/** A directory in which a repository's filters start, and their commands. */
interface FilterHome {
  commonDir: string;
  root: string;
  filters: Filter[];
}

const filterHomes = new Set<FilterHome>();

/**
 * Work that lands may put an agent's scripts in the user's checkout. So until the function that this returns is called,
 * the filters of this process's git commands start elsewhere.
 */
export function runFiltersIn(home: FilterHome): () => void {
  filterHomes.add(home);
  return () => filterHomes.delete(home);
}

/** It never runs a hook or refreshes the user's index. */
async function gitCommand(
  where: Repository | string,
  args: readonly string[],
  options: GitOptions,
): Promise<{ argv: string[]; env: NodeJS.ProcessEnv }> {
  environment ??= {
    ...userEnvironment(),
    LC_ALL: 'C',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
    GIT_NO_REPLACE_OBJECTS: '1',
  };
  const { index, workTree, prefix = [], config = [] } = options;
  const env: NodeJS.ProcessEnv = { ...environment, GIT_INDEX_FILE: index };
  const settings = [...ALWAYS, ...(index ? OWN_INDEX : []), ...config];
  if (workTree) settings.unshift(...OWN_TREE);
  if (typeof where !== 'string' && args !== SETTINGS_QUERY) {
    const inCheckout = workTree ? { root: where.root, filters: await filtersOf(where) } : undefined;
    const home = [...filterHomes].find(({ commonDir }) => commonDir === where.commonDir) ?? inCheckout;
    settings.unshift(...runInCheckout(home?.filters ?? []));
    env[CHECKOUT_VARIABLE] = home?.root;
  }
  const location =
    typeof where === 'string'
      ? ['-C', where]
      : ['-C', workTree ?? where.root, `--git-dir=${where.gitDir}`, `--work-tree=${workTree ?? where.root}`];
  const argv = [...prefix, 'git', ...location, ...settings.flatMap((setting) => ['-c', setting]), ...args];
  return { argv, env };
}

/** Runs git in a repository, or in a directory that may be in one. */
export async function tryGit(
  where: Repository | string,
  args: readonly string[],
  options: GitOptions = {},
): Promise<Captured> {
  const { argv, env } = await gitCommand(where, args, options);
  return capture(argv, { input: options.input, cwd: '/', env });
}

/** Git's output piece by piece, for text that may be too large to hold. Git waits while the reader does. */
export async function* gitText(
  repository: Repository,
  args: readonly string[],
  options: Pick<GitOptions, 'config'> = {},
): AsyncGenerator<string> {
  const { argv, env } = await gitCommand(repository, args, options);
  const child = spawn('git', argv.slice(1), { cwd: '/', env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  let stderr = '';
  child.stderr.on('data', (chunk: Buffer) => (stderr += chunk.toString()));
  const ended = once(child, 'close');
  // A reader that stops early closes the pipe, which ends git, and nobody asks how it ended.
  ended.catch(() => {});
  yield* child.stdout.setEncoding('utf8');
  const [code] = await ended;
  if (code !== 0) throw gitFailure(args[0], { stderr });
}

const knownSettings = new WeakMap<Repository, Promise<Setting[]>>();

/** Git's settings in a repository, as they were when they were first asked for. */
export function settingsOf(repository: Repository): Promise<Setting[]> {
  const settings = knownSettings.get(repository) ?? git(repository, SETTINGS_QUERY).then(parseSettings);
  knownSettings.set(repository, settings);
  return settings;
}

export async function filtersOf(repository: Repository): Promise<Filter[]> {
  return filtersIn(await settingsOf(repository));
}

export class GitError extends FakError {}

export function gitFailure(command: string | undefined, { stderr }: Pick<Captured, 'stderr'>): GitError {
  return new GitError(`git ${command} failed: ${oneLine(stderr, 600)}`);
}

export async function git(repository: Repository, args: readonly string[], options?: GitOptions): Promise<Buffer> {
  const result = await tryGit(repository, args, options);
  if (result.code !== 0) throw gitFailure(args[0], result);
  return result.stdout;
}

/** Runs one command and then another, and returns their output. Node takes longer to start a process than a shell does. */
export async function gitThen(
  repository: Repository,
  first: readonly string[],
  second: readonly string[],
  options: Omit<GitOptions, 'prefix'>,
): Promise<Buffer> {
  const { argv } = await gitCommand(repository, second, options);
  const script = `"$@" && exec ${argv.map(shellWord).join(' ')}`;
  return git(repository, first, { ...options, prefix: ['/bin/sh', '-c', script, 'sh'] });
}

/** The one line that a query prints, or undefined when git has no answer. */
export async function gitAnswer(repository: Repository, ...args: string[]): Promise<string | undefined> {
  const { code, stdout } = await tryGit(repository, args);
  return code === 0 ? stdout.toString().trim() : undefined;
}
