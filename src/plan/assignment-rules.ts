import { nearest } from '../support/suggest.ts';
import { oneLine, plural } from '../support/text.ts';
import type { Assignment } from './assignment.ts';
import { collisions } from './collisions.ts';
import { findCycle } from './ordering.ts';
import { overlap } from './paths.ts';

const MAX_ASSIGNMENTS = 1000;
/** Safe as one part of a git ref, as a file name and as an HTTP header's value. */
export const ASSIGNMENT_ID = /^(?!.*(\.\.|\.$|\.lock$))[A-Za-z0-9][\w.-]{0,63}$/;
const RESERVED_ID = /^(reconcile|follow-up-\d+)$/i;

/** What is wrong, and where within the list of assignments. */
export interface Fault {
  path: (string | number)[];
  message: string;
}

/** The first reason why these assignments cannot be scheduled. */
export function graphFault(assignments: readonly Assignment[]): Fault | undefined {
  if (assignments.length === 0) return { path: [], message: 'the list of assignments is empty' };
  if (assignments.length > MAX_ASSIGNMENTS) {
    const count = plural(assignments.length, 'assignment');
    return { path: [], message: `${count} are more than the limit of ${MAX_ASSIGNMENTS}; make several tasks of them` };
  }
  return idFault(assignments) ?? afterFault(assignments);
}

export function overlapFault(assignments: readonly Assignment[]): Fault | undefined {
  const [collision] = collisions(assignments);
  if (!collision) return undefined;
  const { earlier, later } = collision;
  return {
    path: [assignments.indexOf(later), 'write'],
    message:
      `"${earlier.id}" and "${later.id}" both write ${overlap(earlier.write, later.write)}; ` +
      `give them separate paths, or add "after: [${earlier.id}]" to "${later.id}"`,
  };
}

function idFault(assignments: readonly Assignment[]): Fault | undefined {
  const seen = new Set<string>();
  for (const [index, { id }] of assignments.entries()) {
    const fault = (why: string) => ({ path: [index, 'id'], message: `the id "${oneLine(id, 80)}" ${why}` });
    if (!ASSIGNMENT_ID.test(id)) {
      return fault(
        'cannot name a git ref; use up to 64 ASCII letters, digits, "-", "_" and inner dots, as in "parser-2"',
      );
    }
    if (RESERVED_ID.test(id)) return fault('is kept for assignments that a run adds itself; choose another');
    if (seen.has(id.toLowerCase())) return fault('is used twice (upper and lower case count as the same)');
    seen.add(id.toLowerCase());
  }
  return undefined;
}

function afterFault(assignments: readonly Assignment[]): Fault | undefined {
  const ids = assignments.map(({ id }) => id);
  const known = new Set(ids);
  for (const [index, { id, after }] of assignments.entries()) {
    const unknown = after.find((earlier) => !known.has(earlier));
    if (unknown === undefined) continue;
    const meant = nearest(unknown, ids.toSpliced(index, 1));
    const message = `"${id}" comes after "${oneLine(unknown, 80)}", which is no assignment's id`;
    return { path: [index, 'after'], message: meant ? `${message}; did you mean "${meant}"?` : message };
  }
  const cycle = findCycle(assignments);
  if (!cycle) return undefined;
  return {
    path: [ids.indexOf(cycle[0] as string), 'after'],
    message: `the order is a cycle (${oneLine(cycle.join(' → '), 300)}); remove one of its links`,
  };
}
