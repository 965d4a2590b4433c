import { setTimeout as sleep } from 'node:timers/promises';
import type { RunLocation } from '../journal/layout.ts';
import { isCleaned } from '../journal/load.ts';
import { liveLeases } from '../lease/table.ts';
import { isAlive, type ProcessId, signalIfAlive } from '../process/identity.ts';
import { readRun } from '../status/read.ts';
import { RunWatcher } from '../status/watch.ts';
import type { Repository } from '../workspace/git/git.ts';
import { resumeRun, StillRunning } from './resume.ts';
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

async function stopSupervisor(supervisor: ProcessId, hasEnded: () => boolean): Promise<void> {
  // A suspended process acts on no signal until it is continued.
  for (const signal of ['SIGTERM', 'SIGCONT'] as const) signalIfAlive(supervisor.pid, signal);
  const isGone = (): boolean => !isAlive(supervisor);
  if (!(await until(() => isGone() || hasEnded(), GRACE_MS))) signalIfAlive(supervisor.pid, 'SIGKILL');
  await until(isGone, EXIT_MS);
}

/** Pins what a crash left in the workspaces, and records the run as cancelled. */
export async function salvage(location: RunLocation): Promise<void> {
  // Meanwhile this process is the run's supervisor, which another `cancel` would signal.
  const ignore = (): void => {};
  process.on('SIGTERM', ignore);
  try {
    await superviseRun(await resumeRun(location, { salvageOnly: true }), AbortSignal.abort());
  } finally {
    process.off('SIGTERM', ignore);
  }
}

/** Returns once every process of the run is dead, its work is pinned and its leases are free. */
export async function cancelRun(location: RunLocation, { commonDir }: Repository): Promise<void> {
  const lease = () => liveLeases(commonDir).find(({ run }) => run === location.id);
  for (; ; await sleep(POLL_MS)) {
    const held = lease();
    const { state, integrity, running } = readRun(location);
    // A resume takes the lease a moment before the journal names it, and an altered journal may name nobody.
    const supervisor = running ? state?.supervisor : held?.holders.slice(0, 1).find(isAlive);
    if (supervisor) {
      const watcher = new RunWatcher(location);
      await stopSupervisor(supervisor, () => !lease() && !watcher.catchUp().running);
    } else if (!held) {
      if (!state || state.ending || integrity === 'altered' || isCleaned(location)) return;
      await salvage(location).catch((error: unknown) => {
        if (!(error instanceof StillRunning)) throw error;
      });
    }
  }
}
