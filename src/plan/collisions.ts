import type { Assignment } from './assignment.ts';
import { inPlanOrder } from './ordering.ts';
import { lineage } from './paths.ts';

export interface Collision {
  earlier: Assignment;
  later: Assignment;
}

/**
 * Pairs whose write paths overlap with no `after` between them. Each pair counts as ordered from then on, so putting
 * every `later` after its `earlier` settles them all. Sets of assignments are bit masks over the plan order.
 */
export function* collisions(assignments: readonly Assignment[]): Generator<Collision> {
  const ordered = inPlanOrder(assignments);
  const selfAndAncestors = new Map<string, bigint>();
  const writersOf = new Map<string, bigint>();
  const writersWithin = new Map<string, bigint>();
  const mask = (masks: Map<string, bigint>, key: string) => masks.get(key) ?? 0n;

  for (const [index, later] of ordered.entries()) {
    const self = 1n << BigInt(index);
    let settled = later.after.reduce((all, id) => all | mask(selfAndAncestors, id), self);
    let rivals = 0n;
    for (const paths of later.write.map(lineage)) {
      rivals |= mask(writersWithin, paths[0]);
      writersOf.set(paths[0], mask(writersOf, paths[0]) | self);
      for (const path of paths) {
        rivals |= mask(writersOf, path);
        writersWithin.set(path, mask(writersWithin, path) | self);
      }
    }
    while (rivals & ~settled) {
      const earlier = ordered[(rivals & ~settled).toString(2).length - 1] as Assignment;
      yield { earlier, later };
      settled |= mask(selfAndAncestors, earlier.id);
    }
    selfAndAncestors.set(later.id, settled);
  }
}
