import type { RunState } from '../journal/state.ts';
import { digest } from '../support/digest.ts';

/** Past about 15 requests a minute, OpenAI spreads one key over machines that have not cached its threads. */
const ASSIGNMENTS_PER_KEY = 4;

/**
 * The key under which the provider caches an agent's prompts. The lead and the reviewer share that of the first
 * assignments. It is a version 7 UUID, as Codex's own are, and a resume gives the same one.
 */
export function cacheKeyOf({ launch, assignments }: RunState, assignment?: string): string {
  const place = assignment === undefined ? 0 : [...assignments.keys()].indexOf(assignment);
  const random = digest(`${launch.run_id} ${Math.floor(place / ASSIGNMENTS_PER_KEY)}`);
  const time = launch.at.toString(16).padStart(12, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-7${random.slice(0, 3)}-8${random.slice(3, 6)}-${random.slice(6, 18)}`;
}
