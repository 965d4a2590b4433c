import { setTimeout as sleep } from 'node:timers/promises';
import type { RunLocation } from '../journal/layout.ts';
import { isCleaned } from '../journal/load.ts';
import { presenceDirectories } from '../lease/presence.ts';
import { liveLeases } from '../lease/table.ts';
import { signalIfAlive } from '../process/identity.ts';
import { recordedSupervisors, SupervisorProbe } from '../process/liveness.ts';
import { probeSupervisor, readRun } from '../status/read.ts';
import { RunWatcher } from '../status/watch.ts';
import { FakError } from '../support/errors.ts';
import type { Repository } from '../workspace/git/git.ts';
import { stateDirectory } from '../workspace/git/repository.ts';
import { resumeRun } from './resume.ts';
import { supervisorUnseen } from './session.ts';
import { StillRunning } from './still-running.ts';
import { superviseRun } from './supervisor.ts';

/** Time enough to end the agents and pin their work, after which a supervisor is taken to hang. */
const GRACE_MS = 30_000;
/** How long to wait for the exit of a supervisor that has recorded the stop. It may have more runs to do, as `bench` has. */
const EXIT_MS = 2000;
const POLL_MS = 10;

async function until(holds: () => boolean, patienceMs: number): Promise<boolean> {
  for (const end = performance.now() + patienceMs; !holds(); await sleep(POLL_MS)) {
    if (performance.now() > end) return false;
  }
  return true;
}

/** Returns false if it goes on, and cannot be killed from here. */
export async function stopSupervisor(
  probe: SupervisorProbe,
  hasEnded: () => boolean,
  graceMs: number = GRACE_MS,
): Promise<boolean> {
  const signal = (name: NodeJS.Signals): void => {
    if (probe.canBeSignalled) signalIfAlive(probe.supervisor.pid, name);
  };
  if (!probe.requestCancel()) signal('SIGTERM');
  // A suspended process acts on nothing until it is continued.
  signal('SIGCONT');
  const isGone = (): boolean => probe.liveness() !== 'alive' && !probe.canBeSignalled;
  if (!(await until(() => isGone() || hasEnded(), graceMs))) {
    if (!probe.canBeSignalled) return false;
    signal('SIGKILL');
  }
  await until(isGone, EXIT_MS);
  return true;
}

/** Pins what a crash left in the workspaces, and records the run as cancelled. */
async function salvage(location: RunLocation): Promise<void> {
  // Meanwhile this process is the run's supervisor, which another `cancel` would signal where there is no pipe.
  const ignore = (): void => {};
  process.on('SIGTERM', ignore);
  try {
    await superviseRun(await resumeRun(location, { salvageOnly: true }), AbortSignal.abort());
  } finally {
    process.off('SIGTERM', ignore);
  }
}

export function noAnswer({ id }: RunLocation): FakError {
  return new FakError(
    `The run ${id} was asked to stop, and has not. Its supervisor is suspended or hangs, and cannot be signalled from here. Run \`cancel\` in the container or on the host where it was started.`,
  );
}

/** Takes a supervisor that cannot be seen from here for dead. */
export function forgetUnseen(location: RunLocation, repository: Repository): void {
  for (const directory of presenceDirectories(repository, location.home.directory)) {
    for (const { run, probe } of recordedSupervisors(directory)) {
      if (run === location.id && probe.liveness() === 'unknown') probe.forget();
    }
  }
}

/** Returns once every process of the run is dead, its work is pinned and its leases are free. */
export async function cancelRun(
  location: RunLocation,
  repository: Repository,
  { assumeDead = false, graceMs = GRACE_MS } = {},
): Promise<void> {
  const { commonDir } = repository;
  if (assumeDead) forgetUnseen(location, repository);
  const lease = () => liveLeases(commonDir).find(({ run }) => run === location.id);
  for (; ; await sleep(POLL_MS)) {
    const held = lease();
    const { state, integrity, running } = readRun(location);
    // A resume takes the lease a moment before the journal names it, and an altered journal may name nobody.
    const holder = held?.holders[0] && new SupervisorProbe(stateDirectory(commonDir), location.id, held.holders[0]);
    const probe = running && state ? probeSupervisor(location, state) : holder;
    const liveness = probe?.liveness();
    if (liveness === 'unknown') throw supervisorUnseen(location);
    if (probe && liveness === 'alive') {
      const watcher = new RunWatcher(location);
      const hasEnded = (): boolean => !lease() && !watcher.catchUp().running;
      if (!(await stopSupervisor(probe, hasEnded, graceMs))) throw noAnswer(location);
    } else if (!held && !running) {
      if (!state || state.ending || integrity === 'altered' || isCleaned(location)) return;
      await salvage(location).catch((error: unknown) => {
        if (!(error instanceof StillRunning)) throw error;
      });
    }
  }
}
