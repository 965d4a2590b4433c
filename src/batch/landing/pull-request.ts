import * as z from 'zod';
import { refPrefix } from '../../journal/layout.ts';
import { loadRun } from '../../journal/load.ts';
import { statusAfterLandings } from '../../run/append.ts';
import { pullRequestText } from '../../status/pull-request.ts';
import { readRun, statusOf } from '../../status/read.ts';
import { FakError } from '../../support/errors.ts';
import { capture } from '../../support/exec.ts';
import { findProgram } from '../../support/installation.ts';
import { oneLine, shellWord } from '../../support/text.ts';
import { type Repository, userEnvironment } from '../../workspace/git/git.ts';
import { branchOf, contains } from '../../workspace/result/publish.ts';
import { fetchBranch, pushBranch, type Remotes, remotesOf } from '../../workspace/result/remote.ts';
import type { FinishedRun } from './finished-run.ts';
import type { Target } from './targets.ts';

const NEEDS_LOGIN = 4;

const Listed = z.object({
  url: z.string(),
  state: z.string().optional(),
  headRepositoryOwner: z.object({ login: z.string() }).nullish(),
});

interface Request {
  /** The issue that the pull request closes. */
  closes?: string;
  signal: AbortSignal;
}

async function gh({ root }: Repository, args: string[], input = ''): Promise<string> {
  const program = findProgram('gh');
  if (!program)
    throw new FakError('--pr needs the GitHub CLI. Install it from https://cli.github.com, and run `gh auth login`.');
  const env = { ...userEnvironment(), GH_PROMPT_DISABLED: '1', NO_COLOR: '1', GH_FORCE_TTY: '', CLICOLOR_FORCE: '' };
  const { code, stdout, stderr } = await capture([program, ...args], { cwd: root, env, input });
  if (code === 0) return stdout.toString().trim();
  const advice = code === NEEDS_LOGIN ? 'gh is not logged in. Run `gh auth login`' : 'Mend that';
  throw new FakError(
    `\`gh ${args.slice(0, 2).join(' ')}\` failed: ${oneLine(stderr, 600)}\n${advice}, then try again.`,
  );
}

/** Those from this branch, the newest first. A stranger's fork may have a branch of the same name. */
async function pullRequestsFrom(
  repository: Repository,
  branch: string,
  { owner }: Remotes,
): Promise<z.infer<typeof Listed>[]> {
  const query = ['pr', 'list', '--head', branch, '--state', 'all', '--json', 'url,state,headRepositoryOwner'];
  const found = z.array(Listed).parse(JSON.parse((await gh(repository, query)) || '[]'));
  const isOurs = (login?: string): boolean => !login || !owner || login.toLowerCase() === owner.toLowerCase();
  return found.filter(({ headRepositoryOwner }) => isOurs(headRepositoryOwner?.login));
}

/** Throws if there is no remote, no `gh` or no login. */
export async function assertCanPropose(repository: Repository, onto: string): Promise<void> {
  await pullRequestsFrom(repository, onto, await remotesOf(repository, onto));
}

async function createPullRequest(
  repository: Repository,
  { location, state }: FinishedRun,
  { branch, remotes, closes, signal }: Request & { branch: string; remotes: Remotes },
): Promise<string> {
  const status = await statusAfterLandings(location, signal, () => statusOf(location, readRun(location)));
  // What mending changed is in the run's own commits.
  const assignments = status.assignments.filter(({ id }) => state.assignments.has(id));
  const { title, body } = pullRequestText({ ...status, assignments }, repository.root);
  const head = remotes.push !== remotes.fetch && remotes.owner ? `${remotes.owner}:${branch}` : branch;
  const issue = /^(?:([\w.-]+\/[\w.-]+)?#)?(\d+)$/.exec(closes ?? '');
  const closing = issue ? `\nCloses ${issue[1] ?? ''}#${issue[2]}\n` : '';
  const flags = ['--head', head, '--base', remotes.branch, '--title', title, '--body-file', '-'];
  const printed = await gh(repository, ['pr', 'create', ...flags], body + closing);
  return oneLine(printed.split('\n').at(-1) ?? '', 500);
}

/**
 * The work goes on the remote's tip, so the push publishes no commit that the user has kept to themselves. A later
 * result goes on top of whatever the pushed branch holds by then, so no push is ever forced.
 */
export async function pullRequestTarget(repository: Repository, run: FinishedRun, request: Request): Promise<Target> {
  const { location, state, result, onto } = run;
  const remotes = await remotesOf(repository, onto);
  const earlier = state.landings.prepared.filter(({ pushed_to }) => pushed_to);
  const branch = earlier.at(-1)?.pushed_to ?? branchOf(result.ref) ?? state.settings.branch ?? `fak/${location.id}`;
  if (branch === remotes.branch) throw new FakError(`The result is on ${branch} itself. Name another with --onto.`);
  // This finds a missing login before anything is pushed.
  await pullRequestsFrom(repository, branch, remotes);
  const fetch = (remote: string, name: string): Promise<string | undefined> =>
    fetchBranch(repository, remote, name, `${refPrefix(location.id)}fetched/${name === branch ? 'head' : 'base'}`);
  let pushed: string | undefined;
  let hasPushed = false;

  async function tip(): Promise<string> {
    pushed = await fetch(remotes.push, branch);
    const { prepared } = loadRun(location).state.landings;
    const ours = prepared.filter((each) => each.commit !== each.tip).map(({ commit }) => commit);
    for (const commit of [result.commit, ...ours])
      if (pushed && (await contains(repository, pushed, commit))) return pushed;
    const base = await fetch(remotes.fetch, remotes.branch);
    if (!base)
      throw new FakError(`${remotes.fetch} has no branch ${remotes.branch}. Push it, or name one with --onto.`);
    if (!pushed || (await contains(repository, base, pushed))) return base;
    throw new FakError(
      `The branch ${branch} on ${remotes.push} holds commits that are not this run's, and fak overwrites none. Rename or delete it there, then land again.`,
    );
  }

  return {
    pushedTo: branch,
    tip,
    async assertReachable() {},
    async advance({ to }) {
      hasPushed = await pushBranch(repository, remotes.push, branch, to);
      if (hasPushed) pushed = to;
      return hasPushed;
    },
    async describe({ to: commit }) {
      const known = await pullRequestsFrom(repository, branch, remotes);
      const open = known.find(({ state: stage = 'OPEN' }) => stage === 'OPEN' || (stage === 'MERGED' && !hasPushed));
      if (!open && !(pushed && (await contains(repository, pushed, commit))))
        return {
          reason: `${remotes.branch} on ${remotes.fetch} has all of its changes already.`,
          next: { action: 'list' },
        };
      const url = open?.url ?? (await createPullRequest(repository, run, { ...request, branch, remotes }));
      return {
        reason: `It is in the pull request ${url}`,
        next: { action: 'shell', command: `gh pr view ${shellWord(url)}` },
        pull_request: { url, onto: remotes.branch, branch, commit },
      };
    },
  };
}
