import { randomBytes } from 'node:crypto';
import { realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { openScratchAndSandbox } from '../jobs/machine.ts';
import { type Entry, JOURNAL_SCHEMA } from '../journal/events.ts';
import { JournalWriter } from '../journal/file.ts';
import { Journal } from '../journal/journal.ts';
import { type Home, homeOf, journalPath, newestRunPaths, refPrefix, runDirectory } from '../journal/layout.ts';
import { RunState } from '../journal/state.ts';
import { openPresence } from '../lease/presence.ts';
import { Leases } from '../lease/table.ts';
import type { Resolution } from '../plan/resolve.ts';
import { reviewerOf } from '../plan/roles.ts';
import type { Settings } from '../plan/settings.ts';
import type { Task } from '../plan/task.ts';
import { identify } from '../process/identity.ts';
import type { Presence } from '../process/presence.ts';
import { FakError } from '../support/errors.ts';
import { isWithin, privateDirectory, removeTrees } from '../support/files.ts';
import { grouped, listed } from '../support/text.ts';
import type { Warning } from '../support/warning.ts';
import { assertHeldOut } from '../verify/held-out-files.ts';
import { type Base, pinBase, startingCommit } from '../workspace/base.ts';
import { keptWorkspaces, runCache } from '../workspace/cache/cache.ts';
import { type CheckoutStatus, readCheckoutStatus } from '../workspace/git/checkout-status.ts';
import { type Repository, tryGit } from '../workspace/git/git.ts';
import { assertNoOperationInProgress, commitAuthor, findRepository } from '../workspace/git/repository.ts';
import { Snapshot } from '../workspace/git/snapshot.ts';
import { readCommitStyle } from '../workspace/result/commit-style.ts';
import { assertNewBranch } from '../workspace/result/publish.ts';
import { storeInputs } from './inputs.ts';
import { launchReceipt, sessionIdFor, storeReceipt } from './receipt.ts';
import { assertNotNested, leaseHeld, type Session } from './session.ts';
import { assertAgentsUsable, withInstalledBackend } from './usable-agents.ts';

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
}

export const newRunId = (): string => `orch-${randomBytes(12).toString('hex')}`;

function launchWarnings(
  launch: Launch,
  settings: Settings,
  repository: Repository,
  checkoutStatus: CheckoutStatus,
  base: Base,
): Warning[] {
  const { capIsPreset, plan, directory = process.cwd() } = launch;
  const metered = settings.backend !== 'command' || reviewerOf(settings) !== undefined;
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
  return Object.entries(all).flatMap(([code, message]) => (message ? [{ code, message }] : []));
}

/** What was found out while a launch was checked. */
interface AllowedLaunch {
  repository: Repository;
  home: Home;
  settings: Settings;
  checkoutStatus: CheckoutStatus;
  author: Entry<'launched'>['author'];
  agentWarnings: Warning[];
  commit: string;
}

/** Checks all that can be checked, takes the leases that the task asks for, and starts the journal. No agent starts. */
export async function launchRun(launch: Launch): Promise<Session> {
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

  // Nothing has been written before this.
  const presence = await openPresence(repository, home.directory);
  const allowed = { repository, home, settings, checkoutStatus, author, agentWarnings, commit };
  return startRun(launch, allowed, presence).catch((error: unknown) => {
    presence.close();
    throw error;
  });
}

async function startRun(launch: Launch, allowed: AllowedLaunch, presence: Presence): Promise<Session> {
  const { task, plan, taskFile, publishes = true } = launch;
  const { repository, home, settings, checkoutStatus, author, agentWarnings, commit } = allowed;
  const location = { home, id: newRunId() };
  const ref = `${refPrefix(location.id)}base`;
  const supervisor = identify(launch.delegate?.(presence.descriptors) ?? process.pid);
  presence.announce(location.id, supervisor);
  const leases = new Leases(repository.commonDir, location.id, supervisor);
  const conflict = await leases.claim(settings.solo ? [] : (task.assignments ?? []).flatMap(({ write }) => write));
  if (conflict) throw leaseHeld(conflict);

  const opening = openScratchAndSandbox(repository, location.id, settings);
  const pinning = pinBase(repository, commit, {
    checkoutStatus,
    revision: settings.base,
    taskFile,
    author,
    ref,
    scratch: runCache(repository, location.id),
  });
  try {
    const [scratchAndSandbox, base, style] = await Promise.all([opening, pinning, readCommitStyle(repository, commit)]);
    privateDirectory(runDirectory(location));
    const files = await Snapshot.read(repository, base);
    const { directory = '.' } = launch;
    const inputWarnings = await storeInputs(location, {
      repository,
      base: files,
      checkoutStatus,
      settings,
      task,
      directory,
    });
    const writer = new JournalWriter(journalPath(location));
    const launched = writer.append({
      type: 'launched',
      schema: JOURNAL_SCHEMA,
      run_id: location.id,
      session_id: sessionIdFor(location.id),
      worktree: repository.root,
      plan: {
        requested_profile: plan.requested.name,
        resolved_profile: plan.resolved.profile,
        work_class: plan.resolved.work_class,
      },
      task: { id: task.id, text: task.text, assignments: task.assignments },
      base: { commit: base.commit, tree: base.tree, uncommitted: base.uncommitted },
      author,
      commit_style: style,
      publishes,
      supervisor,
      workspaces: keptWorkspaces(repository, location.id),
      settings,
    }) as Entry<'launched'>;
    const journal = new Journal(writer, new RunState(launched), launch.onEntry);
    launch.onEntry?.(launched);
    storeReceipt(home, launchReceipt(location, journal.state, plan));
    for (const { code, message } of [
      ...launchWarnings(launch, settings, repository, checkoutStatus, base),
      ...agentWarnings,
    ])
      journal.warn(code, message);
    for (const { code, message } of inputWarnings) journal.warn(code, message);
    // The arms of a benchmark are not what `diff` and `apply` should take by default.
    if (publishes) {
      const [newest, ...outdated] = newestRunPaths(home, repository);
      privateDirectory(dirname(newest));
      writeFileSync(newest, location.id, { mode: 0o600 });
      for (const path of outdated) rmSync(path, { force: true });
    }
    return {
      location,
      repository,
      journal,
      leases,
      presence,
      checkoutStatus,
      base: files,
      ...scratchAndSandbox,
    };
  } catch (error) {
    await Promise.allSettled([opening.then(({ sandbox }) => sandbox.close()), pinning]);
    rmSync(runDirectory(location), { recursive: true, force: true });
    await Promise.all([
      tryGit(repository, ['update-ref', '-d', ref]),
      removeTrees([runCache(repository, location.id)]),
    ]);
    leases.release();
    throw error;
  }
}
