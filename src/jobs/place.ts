import type { Place } from '../sandbox/contract.ts';
import type { CacheUser } from '../workspace/places.ts';
import type { Workspace } from '../workspace/workspaces.ts';
import type { Machine } from './machine.ts';

/** Where a command runs. None can see the held-out files where the user keeps them. */
export function placeOf({ workspaces, settings }: Machine, workspace: Workspace, user: CacheUser): Place {
  const place = workspaces.place(workspace, user);
  return settings.holdout === undefined ? place : { ...place, hidden: [...place.hidden, settings.holdout] };
}

/** The names of the variables that a check gets. */
export function variablesOfChecks({ sandbox, settings }: Machine): string[] {
  const anywhere = { cwd: '/', mounts: [], hidden: [], cache: '/', temp: '/' };
  return Object.keys(sandbox.environment(anywhere, settings.network === 'all' ? 'open' : 'closed')).sort();
}
