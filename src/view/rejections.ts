// What a worker said or did that the evidence went against.

import type { AssignmentStatus, Span, Status } from '../status/schema.ts';
import type { RejectionReason } from '../verify/records.ts';

/** The files that a worker says it changed, and that git shows unchanged. */
export function unbackedFiles({ claim, changed, write }: AssignmentStatus): string[] {
  // An observer's files are those that it read.
  if (!claim || write.length === 0) return [];
  const real = new Set(
    changed.flatMap((path) => path.split('/').map((_, end, parts) => parts.slice(0, end + 1).join('/'))),
  );
  return claim.files.filter((file) => !readings(file).some((path) => real.has(path)));
}

/** The paths in the repository that an agent may mean: it also writes `./src/a.js`, or its workspace's full path. */
function readings(file: string): string[] {
  const parts = file.split('/', 64).filter((part) => part !== '' && part !== '.');
  return file.startsWith('/') ? parts.map((_, start) => parts.slice(start).join('/')) : [parts.join('/')];
}

export type Setback = Span & { reason: RejectionReason };

/** For each assignment, the rejected attempts that came before its last one. */
export function setbacks({ assignments, timeline }: Status): Map<string, Setback[]> {
  const last = new Map(assignments.map(({ id, attempts }) => [id, attempts]));
  // An attempt that was stopped and resumed has several spans.
  const attempts = new Map(timeline.map((span) => [`${span.attempt} ${span.assignment}`, span]));
  const found = new Map<string, Setback[]>();
  for (const span of attempts.values()) {
    const { assignment, attempt, reason } = span;
    if (assignment === null || reason === null || attempt === last.get(assignment)) continue;
    found.set(assignment, [...(found.get(assignment) ?? []), { ...span, reason }]);
  }
  return found;
}
