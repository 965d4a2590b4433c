import type { LimitFunction } from 'p-limit';
import type { Settings } from '../../plan/settings.ts';
import type { Policy } from '../../policy/policy.ts';
import type { Slots } from '../../process/slots.ts';
import type { RunDescription } from '../protocol.ts';
import { narrower } from '../suitability.ts';

/** What a worker's owner has chosen, and what all the runs on that worker share. */
export interface WorkerResources {
  settings: Settings;
  policy?: Policy;
  slots: Slots;
  /** For checks that have a network of their own, and for those that could meet on a port. */
  isolatedChecks: LimitFunction;
  otherChecks: LimitFunction;
  /** The threads that can go on here, with their project. A job cannot name any other, such as one of the owner's. */
  threads: Map<string, string>;
}

/** A run chooses its commands and their time. All that opens the sandbox is the worker's, and a run can only narrow it. */
export function settingsFor(own: Settings, { base, settings: asked }: RunDescription): Settings {
  return {
    ...own,
    base,
    sandbox: true,
    queue: undefined,
    setup: asked.setup,
    agent_command: asked.agent_command,
    check_timeout_ms: asked.check_timeout_ms,
    network: narrower(own.network, asked.network),
    allow_ports: own.allow_ports.filter((port) => asked.allow_ports.includes(port)),
  };
}
