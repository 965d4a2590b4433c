import type { Place } from '../sandbox/contract.ts';
import type { Trust } from '../workspace/places.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Machine } from './machine.ts';

/** Only the user's own commands on their own commit may fill the tool cache. A check that the lead wrote is a model's code. */
export function trustOf({ workspaces, isLeadsCheck }: Machine, workspace: Workspace, command: string): Trust {
  const isUsersCode = workspaces.isUsersBase && workspace.snapshot === workspaces.root.snapshot;
  return isUsersCode && !isLeadsCheck?.(command) ? 'trusted' : 'untrusted';
}

/** Where a command runs. None can see the held-out files where the user keeps them. */
export async function placeOf({ workspaces, settings }: Machine, workspace: Workspace, trust: Trust): Promise<Place> {
  const place = await workspaces.place(workspace, trust);
  return settings.holdout === undefined ? place : { ...place, hidden: [...place.hidden, settings.holdout] };
}

/** The names of the variables that a check gets. */
export function variablesOfChecks({ sandbox, settings }: Machine): string[] {
  const userFiles = { readable: [], links: [], secrets: [] };
  const anywhere = { cwd: '/', mounts: [], hidden: [], userFiles, cache: '/', temp: '/' };
  return Object.keys(sandbox.environment(anywhere, settings.network === 'all' ? 'open' : 'closed')).sort();
}
