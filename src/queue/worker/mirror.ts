import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, realpathSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { liveLeases } from '../../lease/table.ts';
import { memoised } from '../../support/collections.ts';
import { digest } from '../../support/digest.ts';
import { listIfThere, privateDirectory, readIfThere, removeTrees, userDirectory } from '../../support/files.ts';
import { ageOf, DAY_MS, moveToTrash, repositoryCache, runCache } from '../../workspace/cache/cache.ts';
import { git, gitFailure, type Repository, tryGit } from '../../workspace/git/git.ts';
import { lines, lookUp } from '../git-objects.ts';
import type { LineToRun, RunDescription } from '../protocol.ts';
import { download } from './download.ts';

const MAX_IDLE_MS = 7 * DAY_MS;
/** How many of the latest commits the run is told of, so that it leaves their objects out. */
const COMMITS_TOLD = 200;
const FILES_TOLD = 500;
const MOST_PACKS = 100;
/** A run's files are checked out as they are stored, whatever the worker's own git is set to do. */
const CONFIG = '[core]\nautocrlf=false\nexcludesFile=/dev/null\nattributesFile=/dev/null\n';

/** The sandbox hides the whole cache, so no job sees another project's code. */
const mirrorsDirectory = (): string => realpathSync.native(privateDirectory(userDirectory('CACHE'), 'lent'));

/** One at a time, so that the runs of a wave do not each fetch the same history. */
const oneAtATime = memoised((_project: string) => pLimit(1));

function repositoryAt(root: string): Repository {
  return { root, gitDir: join(root, '.git'), commonDir: join(root, '.git') };
}

/** Readers see all of the file or none. Unlike `replaceFile`, it does not wait for the disk, since each job writes one. */
function swapIn(path: string, text: string): void {
  const draft = join(privateDirectory(dirname(path)), `draft-${randomUUID()}`);
  writeFileSync(draft, text);
  renameSync(draft, path);
}

/** A worker's copy of a launcher's repository: objects and refs, with no files and nothing that git would run. */
export class Mirror {
  readonly repository: Repository;
  readonly #project: string;
  readonly #line: LineToRun;
  /** The latest files that were written here, which need not come back inside a commit. */
  #written: string[] = [];

  private constructor(repository: Repository, project: string, line: LineToRun) {
    this.repository = repository;
    this.#project = project;
    this.#line = line;
  }

  static async open(run: RunDescription, line: LineToRun): Promise<Mirror> {
    // Some tools take a project's name from its directory.
    const name =
      basename(run.root)
        .replace(/^\W|[^\w.-]/g, '_')
        .slice(0, 100) || 'project';
    const directory = privateDirectory(mirrorsDirectory(), run.project);
    utimesSync(directory, new Date(), new Date());
    const mirror = new Mirror(repositoryAt(privateDirectory(directory, name)), run.project, line);
    await oneAtATime(run.project)(() => mirror.#prepare(run));
    return mirror;
  }

  /** Gets what a job needs, unless this worker has had it before. */
  async fetch(ticket: string, { commits, blobs }: { commits: string[]; blobs: string[] }): Promise<void> {
    const lacksBlobs = (await lookUp(this.repository, blobs)).size < blobs.length;
    const isMissing = (): boolean => lacksBlobs || !this.#hasReceived(commits);
    if (isMissing()) await oneAtATime(this.#project)(() => (isMissing() ? this.#receive(ticket, commits) : undefined));
  }

  /** The given files as git objects, in base64. */
  async pack(blobs: readonly string[]): Promise<string | undefined> {
    if (blobs.length === 0) return undefined;
    this.#written = [...blobs, ...this.#written].slice(0, FILES_TOLD);
    const pack = await git(this.repository, ['pack-objects', '--quiet', '--stdout'], { input: lines(blobs) });
    return pack.toString('base64');
  }

  async #prepare({ base, launchBase, refs, shallow, ignored }: RunDescription): Promise<void> {
    const { root, gitDir } = this.repository;
    if (!existsSync(join(gitDir, 'info/attributes'))) {
      const created = await tryGit(root, [
        'init',
        '-q',
        '--template=',
        `--object-format=sha${base.length > 40 ? 256 : 1}`,
      ]);
      if (created.code !== 0) throw gitFailure('init', created);
      appendFileSync(join(gitDir, 'config'), CONFIG);
      // A filter would run outside the sandbox.
      swapIn(join(gitDir, 'info/attributes'), '* -filter\n');
    }
    if (listIfThere(join(gitDir, 'objects/pack')).filter((name) => name.endsWith('.pack')).length > MOST_PACKS)
      await tryGit(this.repository, ['repack', '-dq', '--geometric=2']);
    if (shallow.length > 0) swapIn(join(gitDir, 'shallow'), `${shallow.join('\n')}\n`);
    swapIn(join(gitDir, 'info/exclude'), ignored);

    const packedRefs = refs.map(({ id, name }) => `${id} ${name}\n`).join('');
    // The commit that a base was made from may outlive it in the run's repository.
    const parents = refs.filter(({ name }) => name.startsWith('refs/heads/')).map(({ id }) => id);
    // The digest stands for all the refs, so that their objects are fetched again only when one has moved.
    const wanted = [base, ...(launchBase ? [launchBase.commit] : []), `refs-${digest(packedRefs)}`];
    if (!this.#hasReceived(wanted)) await this.#receive(undefined, [...parents.slice(0, 20), ...wanted]);
    swapIn(join(gitDir, 'packed-refs'), packedRefs);
    this.#removeDeadRuns();
  }

  /** A worker that was killed leaves its agents' trees, and no run ever comes back for them. */
  #removeDeadRuns(): void {
    const { repository } = this;
    // A run takes its lease before it makes its directory, so the directories are listed first.
    const runs = listIfThere(runCache(repository, ''));
    const live = liveLeases(repository.commonDir).map(({ run }) => run);
    for (const run of runs.filter((each) => !live.includes(each)))
      void removeTrees([moveToTrash(repositoryCache(repository), runCache(repository, run))], { background: true });
  }

  /** The latest first. The mirror has all that each of them leads to. */
  #received(): string[] {
    return readIfThere(join(this.repository.gitDir, 'received'))?.split('\n') ?? [];
  }

  #hasReceived(ids: readonly string[]): boolean {
    const received = this.#received();
    return ids.every((id) => received.includes(id));
  }

  async #receive(ticket: string | undefined, objects: readonly string[]): Promise<void> {
    const { gitDir } = this.repository;
    const has = [...this.#received().filter((id) => !id.startsWith('refs-')), ...this.#written];
    const incoming = join(privateDirectory(gitDir, `incoming-${randomUUID()}`), 'pack');
    try {
      await download(this.#line, await this.#line.call('pack', { ticket, has }), `${incoming}.pack`);
      const name = (await git(this.repository, ['index-pack', `${incoming}.pack`])).toString().trim();
      // Git sees a pack once its index is there.
      for (const ending of ['pack', 'idx'])
        renameSync(`${incoming}.${ending}`, join(gitDir, `objects/pack/pack-${name}.${ending}`));
    } finally {
      rmSync(dirname(incoming), { recursive: true, force: true });
    }
    const received = new Set([...objects.toReversed(), ...this.#received()]);
    swapIn(join(gitDir, 'received'), [...received].slice(0, COMMITS_TOLD).join('\n'));
  }
}

/** Deletes the code and the builds of each project that has sent no run for a week. */
export async function removeIdleMirrors(): Promise<void> {
  const all = listIfThere(mirrorsDirectory()).map((name) => join(mirrorsDirectory(), name));
  for (const directory of all.filter((each) => (ageOf(each) ?? 0) > MAX_IDLE_MS)) {
    const caches = listIfThere(directory).map((name) => repositoryCache(repositoryAt(join(directory, name))));
    await removeTrees([...caches, moveToTrash(userDirectory('CACHE'), directory)]);
  }
}
