import type { RunState } from '../journal/state.ts';
import type { Remark } from './schema.ts';

/** What the reviewer last remarked, and what each worker noticed outside its task in any of its turns. */
export function remarksOf({ assignments, review }: RunState): Remark[] {
  const ofWorkers = [...assignments.values()].flatMap(({ spec, attempts }) => {
    const texts = new Set(attempts.flatMap(({ turn }) => turn?.claim?.remarks ?? []));
    return [...texts].map((text) => ({ assignment: spec.id, text }));
  });
  return [...(review?.remarks ?? []).map((text) => ({ assignment: null, text })), ...ofWorkers];
}
