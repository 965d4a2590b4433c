import { setTimeout as sleep } from 'node:timers/promises';
import { isAlive, signalIfAlive } from '../guard/process/identity.ts';
import type { RunLocation } from '../journal/layout.ts';
import { liveSeats } from '../lease/table.ts';
import { readRun } from '../status/read.ts';
import type { Repository } from '../workspace/git.ts';
import { resumeRun } from './resume.ts';
import { superviseRun } from './supervisor.ts';

/** Time enough to end the agents and pin their work, after which a supervisor is taken to hang. */
const GRACE_MS = 30_000;
const POLL_MS = 20;

/** Returns once every process of the run is dead, its work is pinned and its leases are free. */
export async function cancelRun(location: RunLocation, { commonDir }: Repository): Promise<void> {
  const seat = () => liveSeats(commonDir).find(({ run }) => run === location.id);
  const supervisor = seat()?.holders.find((holder, at) => at === 0 && isAlive(holder));
  if (supervisor) {
    for (const signal of ['SIGTERM', 'SIGCONT'] as const) signalIfAlive(supervisor.pid, signal);
    for (const end = Date.now() + GRACE_MS; seat()?.holders[0]?.pid === supervisor.pid; await sleep(POLL_MS)) {
      if (Date.now() > end && isAlive(supervisor)) signalIfAlive(supervisor.pid, 'SIGKILL');
    }
  }
  const { state, integrity, running } = readRun(location);
  if (!state || state.ending || running || integrity === 'altered') return;
  await superviseRun(await resumeRun(location, { salvageOnly: true }), AbortSignal.abort());
}
