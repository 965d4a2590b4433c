import { availableParallelism } from 'node:os';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Settings } from '../plan/settings.ts';
import type { Slots } from '../process/slots.ts';

/** What several executors share, so that together they load this machine no more than one does. */
export interface SharedLimits {
  checks: LimitFunction;
  slots: Slots;
}

/** Holds back the checks and setups beyond those that may run at once. */
export function checkLimit({ check_concurrency, allow_ports, network, sandbox }: Settings): LimitFunction {
  // Without a loopback of their own, two checks could meet on a port or in a database.
  const isolated = sandbox && process.platform === 'linux' && allow_ports.length === 0 && network !== 'all';
  return pLimit(check_concurrency ?? (isolated ? Math.min(4, Math.max(2, availableParallelism() >> 1)) : 1));
}
