import type { Assignment } from './assignment.ts';
import { inPlanOrder } from './ordering.ts';
import { withParents } from './paths.ts';

export interface Collision {
  earlier: Assignment;
  later: Assignment;
}

/**
 * Pairs whose write paths overlap with no `after` between them. Each pair counts as ordered from then on, so putting
 * every `later` after its `earlier` removes every collision. Sets of assignments are bit masks over the plan order.
 */
export function* collisions(assignments: readonly Assignment[]): Generator<Collision> {
  const ordered = inPlanOrder(assignments);
  const selfAndAncestors = new Map<string, bigint>();
  const writersOf = new Map<string, bigint>();
  const writersWithin = new Map<string, bigint>();
  const mask = (masks: Map<string, bigint>, key: string) => masks.get(key) ?? 0n;

  for (const [index, later] of ordered.entries()) {
    const self = 1n << BigInt(index);
    let orderedBefore = later.after.reduce((all, id) => all | mask(selfAndAncestors, id), self);
    let overlapping = 0n;
    for (const paths of later.write.map(withParents)) {
      overlapping |= mask(writersWithin, paths[0]);
      writersOf.set(paths[0], mask(writersOf, paths[0]) | self);
      for (const path of paths) {
        overlapping |= mask(writersOf, path);
        writersWithin.set(path, mask(writersWithin, path) | self);
      }
    }
    while (overlapping & ~orderedBefore) {
      const earlier = ordered[(overlapping & ~orderedBefore).toString(2).length - 1] as Assignment;
      yield { earlier, later };
      orderedBefore |= mask(selfAndAncestors, earlier.id);
    }
    selfAndAncestors.set(later.id, orderedBefore);
  }
}
