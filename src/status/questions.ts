import type { AssignmentStatus, Status } from './schema.ts';

export function isAsking({ reason, claim }: AssignmentStatus): boolean {
  return reason === 'blocked' && claim?.status === 'blocked';
}

/** The assignments whose workers wait for an answer. Each question is its claim's summary. */
export const openQuestions = ({ assignments }: Status): AssignmentStatus[] => assignments.filter(isAsking);
