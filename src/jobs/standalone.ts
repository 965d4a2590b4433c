import { randomBytes } from 'node:crypto';
import type { AgentContext } from '../agents/contract.ts';
import { openPresence } from '../lease/presence.ts';
import { Leases } from '../lease/table.ts';
import type { Settings } from '../plan/settings.ts';
import { identify } from '../process/identity.ts';
import { FakError } from '../support/errors.ts';
import { Stop } from '../support/stop.ts';
import { pinBase, startingCommit } from '../workspace/base.ts';
import { closeScratch } from '../workspace/cache/cache.ts';
import { readCheckoutStatus } from '../workspace/git/checkout-status.ts';
import type { Repository } from '../workspace/git/git.ts';
import { History } from '../workspace/git/history.ts';
import { commitAuthor, stateDirectory } from '../workspace/git/repository.ts';
import { Snapshot } from '../workspace/git/snapshot.ts';
import type { Executor } from './job.ts';
import { LocalExecutor, type LocalOptions } from './local-executor.ts';
import { openScratchAndSandbox } from './machine.ts';
import { requireSetup } from './setup.ts';

export interface StandaloneOptions {
  repository: Repository;
  /** Its `base` names the commit to work on. Without one, that is the working tree. */
  settings: Settings;
  signal: AbortSignal;
  /** Where the checks' output is kept. By default it goes with the executor. */
  logs?: string;
  gateway?: AgentContext['gateway'];
  /** By default, jobs are done on this machine. */
  open?: (options: LocalOptions) => Promise<Executor>;
}

const noGateway = (): never => {
  throw new Error('Only checks were to be run');
};

/** Lends `work` an executor outside any run. It leaves no journal, ref or workspace behind. */
export async function withExecutor<T>(
  {
    repository,
    settings,
    signal,
    logs,
    gateway = noGateway,
    open = (options) => LocalExecutor.open(options),
  }: StandaloneOptions,
  work: (executor: Executor, history: History) => Promise<T>,
): Promise<T> {
  const id = `checks-${randomBytes(6).toString('hex')}`;
  const [checkoutStatus, author] = await Promise.all([readCheckoutStatus(repository), commitAuthor(repository)]);
  const commit = await startingCommit(repository, checkoutStatus, settings.base);
  const cleanUps: (() => unknown)[] = [];
  const ended = new AbortController();
  try {
    const presence = await openPresence(repository);
    cleanUps.push(() => presence.close());
    const supervisor = identify(process.pid);
    presence.announce(id, supervisor);
    // A lease on no path still reserves one of the repository's cached checkouts.
    const leases = new Leases(repository.commonDir, id, supervisor);
    await leases.claim([]);
    cleanUps.push(() => leases.release());
    const { sandbox, scratch } = await openScratchAndSandbox(repository, id, settings);
    cleanUps.push(
      () => closeScratch(repository, id, scratch),
      () => sandbox.close(),
    );
    leases.addHolders(sandbox.cleanupProcesses);
    const base = await pinBase(repository, commit, { checkoutStatus, revision: settings.base, author, scratch });
    const history = new History(repository, await Snapshot.read(repository, base), author);
    const executor = await open({
      history,
      checkoutStatus,
      sandbox,
      scratch,
      settings,
      gateway,
      run: id,
      checkout: leases.checkout,
      home: stateDirectory(repository.commonDir),
      signal: AbortSignal.any([signal, ended.signal]),
      logs: logs ?? scratch,
    });
    cleanUps.push(() => executor.close());
    await requireSetup(executor, history.base, settings);
    return await work(executor, history);
  } catch (error) {
    if (signal.aborted && !(error instanceof Stop)) throw new FakError('Cancelled.');
    throw error instanceof Stop ? new FakError([error.message, error.tail].filter(Boolean).join('\n')) : error;
  } finally {
    ended.abort();
    for (const cleanUp of cleanUps.toReversed()) await cleanUp();
  }
}
