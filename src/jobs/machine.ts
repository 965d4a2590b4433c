import type { AgentContext } from '../agents/contract.ts';
import type { Settings } from '../plan/settings.ts';
import type { Slots } from '../process/slots.ts';
import type { Sandbox } from '../sandbox/contract.ts';
import { openSandbox } from '../sandbox/open.ts';
import { openScratch } from '../workspace/cache/cache.ts';
import type { CheckoutStatus } from '../workspace/git/checkout-status.ts';
import type { Repository } from '../workspace/git/git.ts';
import type { History } from '../workspace/git/history.ts';
import type { Workspaces } from '../workspace/workspaces.ts';
import type { RunInputs } from './run-inputs.ts';

/** What jobs on this machine are done with. */
export interface Machine extends AgentContext {
  history: History;
  workspaces: Workspaces;
  slots: Slots;
  checkoutStatus: CheckoutStatus;
  scratch: string;
  /** Ends every process. */
  signal: AbortSignal;
  /** The directory for the output of checks. */
  logs: string;
  /** Whether a model wrote this command. Every other is the user's, or was found in the base's own files. */
  isLeadsCheck?: (command: string) => boolean;
  inputs?: RunInputs;
}

/** A scratch directory, and a sandbox that has been seen to work. `owner` is the id of a run, or a name like one. */
export async function openScratchAndSandbox(
  repository: Repository,
  owner: string,
  settings: Settings,
): Promise<{ sandbox: Sandbox; scratch: string }> {
  const scratch = await openScratch(repository, owner);
  const sandbox = await openSandbox({
    enabled: settings.sandbox,
    env: settings.env,
    ports: settings.allow_ports,
    scratch,
  });
  return { sandbox, scratch };
}
