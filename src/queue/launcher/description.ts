import { statSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { userPath } from '../../sandbox/hidden.ts';
import { shortDigest } from '../../support/digest.ts';
import { readIfThere } from '../../support/files.ts';
import { git, gitAnswer, type Repository } from '../../workspace/git/git.ts';
import { usersSettings } from '../../workspace/toolchains/contract.ts';
import type { ExecutorOptions } from '../executor-options.ts';
import { RunDescription } from '../protocol.ts';

const shallowCommits = ({ commonDir }: Repository): string[] =>
  readIfThere(join(commonDir, 'shallow'))?.match(/\w+/g) ?? [];

/** Differs for each clone, so that nobody's run fills the caches of somebody else's. A deepened clone is a new one. */
export function projectOf(repository: Repository): string {
  const { commonDir } = repository;
  return shortDigest(JSON.stringify([hostname(), commonDir, statSync(commonDir).ino, shallowCommits(repository)]));
}

/** Only the branches and tags that the base contains, so that no other work of the user's leaves this machine. */
async function refsWithin(repository: Repository, base: string): Promise<RunDescription['refs']> {
  const query = ['for-each-ref', `--merged=${base}`, '--format=%(objectname) %(refname)'];
  const listed = await git(repository, [...query, 'refs/heads', 'refs/tags', 'refs/remotes']);
  return [...listed.toString().matchAll(/^(\w+) (.+)$/gm)].map(([, id = '', name = '']) => ({ id, name }));
}

async function ignoreRules(repository: Repository): Promise<string> {
  const global =
    (await gitAnswer(repository, 'config', '--path', 'core.excludesFile')) ?? userPath('.config/git/ignore');
  return [global, join(repository.commonDir, 'info/exclude')].map(usersSettings).join('\n');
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
