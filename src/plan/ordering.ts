interface Ordered {
  id: string;
  after: readonly string[];
}

/** The order as written, except that nothing precedes what it comes after. Members of a cycle are left out. */
export function inPlanOrder<T extends Ordered>(assignments: readonly T[]): T[] {
  const known = new Set(assignments.map(({ id }) => id));
  const waiting = [...assignments].reverse();
  const placed = new Set<string>();
  const mayBePlaced = ({ after }: T): boolean => after.every((id) => placed.has(id) || !known.has(id));
  const ordered: T[] = [];
  for (;;) {
    const index = waiting.findLastIndex(mayBePlaced);
    const [next] = index < 0 ? [] : waiting.splice(index, 1);
    if (!next) return ordered;
    ordered.push(next);
    placed.add(next.id);
  }
}

/** Everything that `id` comes after, directly or not. */
export function ancestors(assignments: readonly Ordered[], id: string): Set<string> {
  const after = new Map(assignments.map((assignment) => [assignment.id, assignment.after]));
  const found = new Set(after.get(id));
  // A set's iterator also visits what is added on the way.
  for (const ancestor of found) for (const earlier of after.get(ancestor) ?? []) found.add(earlier);
  return found;
}

/** The ids around one cycle of `after`, with the first repeated at the end. */
export function findCycle(assignments: readonly Ordered[]): string[] | undefined {
  const stuck = new Map(assignments.map(({ id, after }) => [id, after]));
  for (const { id } of inPlanOrder(assignments)) stuck.delete(id);
  const trail: string[] = [];
  let [id] = stuck.keys();
  while (id !== undefined && !trail.includes(id)) {
    trail.push(id);
    id = stuck.get(id)?.find((earlier) => stuck.has(earlier));
  }
  return id === undefined ? undefined : [...trail.slice(trail.indexOf(id)), id];
}
