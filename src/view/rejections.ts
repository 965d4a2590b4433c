import { withParents } from '../plan/paths.ts';
import type { AssignmentStatus, Span, Status } from '../status/schema.ts';
import type { RejectionReason } from '../verify/records.ts';

/** The files that a worker says it changed, and that git shows unchanged. */
export function claimedButUnchanged({ claim, changed, write }: AssignmentStatus): string[] {
  // An assignment that only reads lists the files that it read.
  if (!claim || write.length === 0) return [];
  // Naming a directory is true enough if something in it changed.
  const real = new Set(changed.flatMap(withParents));
  return claim.files.filter((file) => !possiblePaths(file).some((path) => real.has(path.normalize('NFC'))));
}

/** The paths in the repository that an agent may mean: it also writes `./src/a.js`, or its workspace's full path. */
function possiblePaths(file: string): string[] {
  const parts = file.split('/', 64).filter((part) => part !== '' && part !== '.');
  return file.startsWith('/') ? parts.map((_, start) => parts.slice(start).join('/')) : [parts.join('/')];
}

export type RejectedAttempt = Span & { reason: RejectionReason };

/** For each assignment, the rejected attempts that came before its last one. A question was no fault. */
export function earlierRejections({ assignments, timeline }: Status): Map<string, RejectedAttempt[]> {
  const last = new Map(assignments.map(({ id, attempts }) => [id, attempts]));
  // An attempt that was stopped and resumed has several spans.
  const attempts = new Map(timeline.map((span) => [`${span.attempt} ${span.assignment}`, span]));
  const found = new Map<string, RejectedAttempt[]>();
  for (const span of attempts.values()) {
    const { assignment, attempt, reason } = span;
    if (assignment === null || reason === null || reason === 'blocked' || attempt === last.get(assignment)) continue;
    found.set(assignment, [...(found.get(assignment) ?? []), { ...span, reason }]);
  }
  return found;
}
