import { cataloguedEffort } from '../agents/codex/catalogue.ts';
import type { Backend } from '../plan/assignment.ts';
import { type EffortCapabilities, effortCapabilities } from '../plan/effort.ts';

/** The effort levels that a model takes, from our table or else from the installed Codex. */
export async function effortOf(backend: Backend, model: string): Promise<EffortCapabilities> {
  const known = effortCapabilities(backend, model);
  return backend === 'codex' && !known.supported ? cataloguedEffort(model) : known;
}
