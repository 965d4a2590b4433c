import { realpathSync } from 'node:fs';
import type { Entry } from '../journal/events.ts';
import { type Home, homeOf } from '../journal/layout.ts';
import type { Resolution } from '../plan/resolve.ts';
import type { Settings } from '../plan/settings.ts';
import type { Task } from '../plan/task.ts';
import { assertQueueUsable } from '../queue/open-executor.ts';
import { FakError } from '../support/errors.ts';
import { isWithin } from '../support/files.ts';
import { grouped, listed } from '../support/text.ts';
import type { Warning } from '../support/warning.ts';
import { assertHeldOut } from '../verify/held-out-files.ts';
import { type Base, startingBranch, startingCommit } from '../workspace/base.ts';
import { type CheckoutStatus, readCheckoutStatus } from '../workspace/git/checkout-status.ts';
import type { Repository } from '../workspace/git/git.ts';
import { assertNoOperationInProgress, commitAuthor, findRepository } from '../workspace/git/repository.ts';
import { assertNewBranch } from '../workspace/result/publish.ts';
import { assertNotNested } from './session.ts';
import { assertAgentsUsable, backendsOf, withInstalledBackend } from './usable-agents.ts';

export interface Launch extends Resolution {
  task: Task;
  taskFile?: string;
  home?: string;
  /** Where to look for the repository. */
  directory?: string;
  /** False keeps the result under `refs/fak/` whatever the verdict. */
  publishes?: boolean;
  /** Starts another process to supervise the run, which inherits these named pipes. Returns its pid. */
  delegate?: (pipes: number[]) => number;
  onEntry?: (entry: Entry) => void;
  /** Called while the launch waits for git and for its trial of the sandbox. */
  whileWaiting?: () => void;
}

/** What was found out while a launch was checked. */
export interface AllowedLaunch {
  repository: Repository;
  home: Home;
  settings: Settings;
  checkoutStatus: CheckoutStatus;
  author: string;
  agentWarnings: Warning[];
  commit: string;
  branch?: string;
}

/** Checks all that can be checked, and writes nothing. */
export async function checkLaunch(launch: Launch): Promise<AllowedLaunch> {
  assertNotNested();
  const repository = await findRepository(launch.directory);
  assertNoOperationInProgress(repository);
  assertHeldOut(launch.settings.holdout, repository);
  const home = homeOf(repository.commonDir, launch.home);
  if (isWithin(home.directory, repository.root) && !isWithin(home.directory, repository.commonDir)) {
    throw new FakError(
      `${home.directory} is inside the working tree, where a run must not write. Choose a --home outside it.`,
    );
  }
  const solo = launch.settings.solo || launch.plan.resolved.dag === null;
  const settings = { ...withInstalledBackend(launch.settings), solo };
  const [checkoutStatus, author, agentWarnings] = await Promise.all([
    readCheckoutStatus(repository),
    commitAuthor(repository),
    assertAgentsUsable(settings, launch.task.assignments),
    settings.branch === undefined ? undefined : assertNewBranch(repository, settings.branch),
  ]);
  const commit = await startingCommit(repository, checkoutStatus, settings.base);
  await assertQueueUsable(settings, repository, commit, checkoutStatus);
  const branch = await startingBranch(repository, checkoutStatus, settings.base);
  return { repository, home, settings, checkoutStatus, author, agentWarnings, commit, branch };
}

export function launchWarnings(launch: Launch, allowed: AllowedLaunch, base: Base): Warning[] {
  const { settings, repository, checkoutStatus, agentWarnings } = allowed;
  const { capIsPreset, plan, directory = process.cwd() } = launch;
  const metered = [...backendsOf(settings, launch.task.assignments)].some((backend) => backend !== 'command');
  const nested = settings.base === undefined ? checkoutStatus.untracked.filter((path) => path.endsWith('/')) : [];
  const all: Record<string, string | false | undefined> = {
    preset_cap:
      capIsPreset &&
      metered &&
      `The cap is the preset ${grouped(settings.max_tokens)} tokens, and one real task often takes 100,000 or more; raise it with --max-tokens 500k.`,
    consult_only:
      plan.resolved.sol_route.consult_only &&
      'The plan routes this task to a consultation, which fak does not hold; it runs as ordinary work.',
    one_worker:
      settings.max_workers <= 1 &&
      launch.task.assignments &&
      'With max_workers 1 the run is solo: one assignment holds all the work and all its paths.',
    no_sandbox: !settings.sandbox && 'With --no-sandbox, agents and checks can read and change whatever you can.',
    subdirectory:
      realpathSync.native(directory) !== repository.root &&
      "Paths and checks start from the repository's root, not from this directory.",
    private_result:
      base.uncommitted &&
      settings.branch !== undefined &&
      'The base holds uncommitted work, so no branch will be made. Commit it, or use --base HEAD.',
    nested_repository: nested.length > 0 && `Untracked repositories inside this one are left out: ${listed(nested)}.`,
  };
  const found = Object.entries(all).flatMap(([code, message]) => (message ? [{ code, message }] : []));
  return [...found, ...agentWarnings];
}
