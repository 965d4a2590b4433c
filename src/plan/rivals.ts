import { usageError } from '../support/errors.ts';
import type { Layer, Layers } from './layers.ts';
import type { NamedAgent, Settings } from './settings.ts';
import type { Task } from './task.ts';

/** Each rival's tests run on every other, so the checks grow with the square of this. */
export const MAX_RIVALS = 10;

export const hasRivals = ({ best_of = 1 }: Layer): boolean => best_of > 1;

function withoutRivals({ best_of: _count, rivals: _agents, first: _first, ...settings }: Settings): Settings {
  return settings;
}

/** Each rival's agent, in order. The named ones take turns, and undefined is the run's own. */
function rivalAgents({ best_of = 1, rivals = [] }: Settings): (NamedAgent | undefined)[] {
  return Array.from({ length: best_of }, (_, at) => rivals[at % rivals.length]);
}

/** The settings of one rival's own run. All have the same reviewer. */
export function rivalSettings(settings: Settings, rival: number): Settings {
  return { ...withoutRivals(settings), worker: rivalAgents(settings)[rival - 1] };
}

function countOf({ best_of, rivals = [] }: Layer): number {
  if (best_of === undefined && rivals.length === 1)
    throw usageError('one rival has nobody to beat; name a second with --rival, or add --best-of N');
  if (best_of !== undefined && best_of > 1 && best_of < rivals.length)
    throw usageError(`${rivals.length} rivals are named for a best of ${best_of}; raise --best-of or leave it out`);
  if (rivals.length > MAX_RIVALS) throw usageError(`there can be at most ${MAX_RIVALS} rivals`);
  return best_of ?? rivals.length;
}

/** How many rivals the settings files ask for. A default must not lift the limits of a task file, or those of the user. */
function defaultCount(merged: Settings, { operator, project, user }: Layers, task: Task): number {
  if (operator.solo || merged.read_only || task.assignments) return 1;
  return project.best_of === undefined ? countOf(user) : Math.min(project.best_of, merged.max_workers);
}

/** A run that names no agent but its rivals is reviewed by the first, whose model its provider is known to have. */
function withAgentOfFirst(settings: Settings, first: NamedAgent | undefined): Settings {
  if (!first || settings.backend) return settings;
  const { backend, model } = first;
  const isOpen = settings.review && !settings.reviewer && !settings.model;
  return { ...settings, backend, ...(isOpen && backend !== 'command' && { reviewer: { backend, model } }) };
}

/** Settles how many rivals there are, and who. Flags that say either replace all that the files say of both. */
export function withRivals(merged: Settings, layers: Layers, task: Task): Settings {
  const { operator, user } = layers;
  const isAskedFor = operator.best_of !== undefined || operator.rivals !== undefined;
  const best_of = isAskedFor ? countOf(operator) : defaultCount(merged, layers, task);
  if (best_of <= 1) {
    if (operator.first) throw usageError('--first needs rivals; add --best-of N');
    if (operator.rivals) throw usageError('--rival has no use with --best-of 1; leave one of them out');
    return withoutRivals(merged);
  }
  if (merged.read_only) throw usageError('rivals are compared by their changes, and this run is read-only');
  // An agent or a model among the flags is meant for all the rivals.
  const rivals = operator.rivals ?? (operator.backend || operator.model ? undefined : user.rivals);
  return { ...withAgentOfFirst(merged, rivals?.[0]), solo: true, best_of, rivals };
}
