import { availableParallelism } from 'node:os';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Settings } from '../plan/settings.ts';
import type { Slots } from '../process/slots.ts';

/** What several executors share, so that together they load this machine no more than one does. */
export interface SharedLimits {
  checks: LimitFunction;
  slots: Slots;
}

/** Without a loopback of their own, two checks could meet on a port or in a database. */
export function isIsolated({ allow_ports, network, sandbox }: Settings): boolean {
  return sandbox && process.platform === 'linux' && allow_ports.length === 0 && network !== 'all';
}

/** Holds back the checks and setups beyond those that may run at once. `agents` may raise the default. */
export function checkLimit(settings: Settings, agents = 0): LimitFunction {
  const byDefault = isIsolated(settings) ? Math.max(agents, Math.min(4, Math.max(2, availableParallelism() >> 1))) : 1;
  return pLimit(settings.check_concurrency ?? byDefault);
}
