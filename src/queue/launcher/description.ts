import { statSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { userPath } from '../../sandbox/hidden.ts';
import { shortDigest } from '../../support/digest.ts';
import { readIfThere, readOrEmpty } from '../../support/files.ts';
import { git, gitAnswer, type Repository } from '../../workspace/git/git.ts';
import type { ExecutorOptions } from '../executor-options.ts';
import { RunDescription } from '../protocol.ts';

const shallowCommits = ({ commonDir }: Repository): string[] =>
  readIfThere(join(commonDir, 'shallow'))?.match(/\w+/g) ?? [];

/** Differs for each clone, so that nobody's run fills the caches of somebody else's. A deepened clone is a new one. */
export function projectOf(repository: Repository): string {
  const { commonDir } = repository;
  return shortDigest(JSON.stringify([hostname(), commonDir, statSync(commonDir).ino, shallowCommits(repository)]));
}

const DEFAULT_BRANCHES = [
  'refs/heads/main',
  'refs/heads/master',
  'refs/remotes/*/main',
  'refs/remotes/*/master',
  'refs/remotes/*/HEAD',
];

async function listRefs(repository: Repository, ...filters: string[]): Promise<RunDescription['refs']> {
  const listed = await git(repository, ['for-each-ref', '--format=%(objectname) %(refname)', ...filters]);
  return [...listed.toString().matchAll(/^(\w+) (.+)$/gm)].map(([, id = '', name = '']) => ({ id, name }));
}

/**
 * Only what the base contains, so that no other work of the user's leaves this machine. A default branch that has moved
 * on is shown where the base left it, which is all that `git diff main...HEAD` asks.
 */
async function refsWithin(repository: Repository, base: string): Promise<RunDescription['refs']> {
  const [contained, movedOn] = await Promise.all([
    listRefs(repository, `--merged=${base}`, 'refs/heads', 'refs/tags', 'refs/remotes'),
    listRefs(repository, `--no-merged=${base}`, ...DEFAULT_BRANCHES),
  ]);
  for (const { id, name } of movedOn) {
    const fork = await gitAnswer(repository, 'merge-base', base, id);
    if (fork) contained.push({ id: fork, name });
  }
  return contained;
}

async function ignoreRules(repository: Repository): Promise<string> {
  const global =
    (await gitAnswer(repository, 'config', '--path', 'core.excludesFile')) ?? userPath('.config/git/ignore');
  return [global, join(repository.commonDir, 'info/exclude')].map(readOrEmpty).join('\n');
}

/** The schema drops all that a worker is not to be told. */
export async function describeRun(options: ExecutorOptions): Promise<RunDescription> {
  const { history, settings, inputs, runId, labels, launchBase } = options;
  const { repository, base } = history;
  const [refs, ignored] = await Promise.all([refsWithin(repository, base.commit), ignoreRules(repository)]);
  return RunDescription.parse({
    project: projectOf(repository),
    root: repository.root,
    runId,
    labels,
    base: base.commit,
    launchBase: launchBase?.tree === base.tree ? undefined : launchBase,
    refs,
    shallow: shallowCommits(repository),
    ignored,
    attachments: inputs?.attachments ?? [],
    settings,
  });
}
