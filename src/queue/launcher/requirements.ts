import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { scriptInTmp } from '../../agents/command.ts';
import type { Settings } from '../../plan/settings.ts';
import { AllowList } from '../../sandbox/allow-list.ts';
import { usageError } from '../../support/errors.ts';
import { readIfThere } from '../../support/files.ts';
import { findProgram } from '../../support/installation.ts';
import { Stop } from '../../support/stop.ts';
import { listed, oneLine } from '../../support/text.ts';
import { Blobs } from '../../workspace/git/blobs.ts';
import type { CheckoutStatus } from '../../workspace/git/checkout-status.ts';
import { filtersOf, type Repository } from '../../workspace/git/git.ts';
import { userDirectories } from '../../workspace/git/repository.ts';
import { Snapshot, SYMLINK } from '../../workspace/git/snapshot.ts';
import { findSiblings, MANIFEST } from '../../workspace/toolchains/siblings.ts';
import { isDependency } from '../../workspace/trees/included.ts';
import { findSources } from '../../workspace/trees/sources.ts';
import type { WorkerCard } from '../roster.ts';
import { flagsToAllow, howToStartWorker, suits } from '../suitability.ts';
import { WorkerPool } from './worker-pool.ts';

/** A worker that was started together with the launch has this long to show up. */
const WORKER_START_MS = 3000;
const ALTERNATIVE = 'or run without --queue';
/** As bash and dash say it. */
const NOT_FOUND = /: ([\w.+-]+): (?:command )?not found$/m;

export interface Source {
  repository: Repository;
  checkoutStatus: CheckoutStatus;
  commit: string;
}

function assertSettingsTravel({ sandbox, upstream, agent_command = '' }: Settings): void {
  if (!sandbox) throw usageError(`Workers confine every job. Leave out --no-sandbox, ${ALTERNATIVE}.`);
  if (upstream)
    throw usageError('A worker uses its own provider. Give --upstream to `fak worker`, and not with --queue.');
  const script = scriptInTmp(agent_command);
  if (script) throw usageError(`Workers cannot see ${oneLine(script)}. Put it in the repository, ${ALTERNATIVE}.`);
}

async function textsOf(base: Snapshot, blobs: Blobs, names: RegExp): Promise<{ path: string; text: string }[]> {
  const files = base.inBase((path, entry) => names.test(path) && !entry.startsWith(SYMLINK));
  return Promise.all(files.map(async ([path, entry]) => ({ path, text: String(await blobs.read(entry)) })));
}

/** A worker gets the repository's objects, and nothing else of this machine. */
async function assertFilesTravel(settings: Settings, { repository, checkoutStatus, commit }: Source): Promise<void> {
  const { root } = repository;
  const base = await Snapshot.read(repository, { commit, tree: commit });
  const blobs = new Blobs(repository);
  const [{ checkouts, included }, filters, attributes, manifests] = await Promise.all([
    findSources(repository, base, checkoutStatus),
    filtersOf(repository),
    textsOf(base, blobs, /(^|\/)\.gitattributes$/),
    textsOf(base, blobs, MANIFEST),
  ]);
  const refuse = (what: string, names: string[], remedy = 'Run without --queue'): void => {
    const needed = names.filter((name) => !settings.withhold.includes(name)).map((name) => oneLine(name));
    if (needed.length === 0) return;
    throw usageError(
      `Workers would not get ${what}${listed(needed)}. ${remedy}, or do without by --withhold ${needed[0]}.`,
    );
  };

  const rules = [
    ...attributes.map(({ text }) => text),
    readIfThere(join(repository.commonDir, 'info/attributes')) ?? '',
  ];
  const usedFilters = rules.flatMap((text) => [...text.matchAll(/^[^#\n]*\sfilter=(\S+)/gm)]);
  const filter = filters.find(({ name }) => usedFilters.some(([, used]) => used === name));
  // Without the filter, what a worker writes would be committed as it is: unencrypted, say.
  if (filter) throw usageError(`Workers cannot run this repository's git filter ${filter.name}. Run without --queue.`);
  refuse(
    'the submodule ',
    checkouts.flatMap(({ path }) => path || []),
  );
  const { paths } = await findSiblings({ root, manifests, allowList: new AllowList(userDirectories(repository)) });
  refuse('the project that a manifest names at ', [...new Set(paths)]);

  const ignored = included.map(({ path }) => path);
  const dependencies = ignored.filter((path) => isDependency(root, path));
  refuse(
    'what .worktreeinclude lists: ',
    ignored.filter((path) => !dependencies.includes(path)),
  );
  const installs = settings.setup !== undefined || settings.network === 'setup';
  refuse('your installed ', installs ? [] : dependencies, 'Have them install it with --network setup or --setup CMD');
}

/** A run that asks for nothing can wait for any worker. One that asks for something may be asking the wrong machine. */
async function assertOffered(pool: WorkerPool, settings: Settings): Promise<void> {
  const flags = flagsToAllow(settings);
  if (flags.length === 0) return;
  for (const end = Date.now() + WORKER_START_MS; Date.now() < end; await sleep(100))
    if (pool.workers.some((worker) => suits(worker, settings))) return;
  throw usageError(
    `No worker allows ${flags.join(' ')}, and a run cannot open a worker's sandbox. Start one with ${howToStartWorker(settings)}.`,
  );
}

export async function assertRunTravels(address: string, settings: Settings, source: Source): Promise<void> {
  assertSettingsTravel(settings);
  await assertFilesTravel(settings, source);
  const pool = await WorkerPool.join(address);
  await assertOffered(pool, settings).finally(() => pool.leave());
}

/** Only a job shows which programs a run needs. If a worker lacks one that this machine has, the work is not to blame. */
export function assertNoProgramLacks({ name }: WorkerCard, output = ''): void {
  const program = NOT_FOUND.exec(output)?.[1];
  if (program && findProgram(program))
    throw new Stop('environment', `The worker ${name} lacks ${program}. Install it there, ${ALTERNATIVE}.`);
}
