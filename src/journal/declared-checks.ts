import type { DeclaredCheck } from '../verify/checks.ts';
import { type AssignmentRecord, RECONCILE } from './assignment-record.ts';
import type { RunState } from './state.ts';

export function ownChecks({ spec, author }: AssignmentRecord): DeclaredCheck[] {
  const source = author === 'user' || spec.id === RECONCILE ? 'task' : 'lead';
  return spec.checks.map((command) => ({ command, assignment: spec.id, source }));
}

/** The checks of the run and of the project. One that is both counts as the run's. */
export function sharedChecks({
  settings: { task_checks, project_checks },
  foundChecks = [],
}: RunState): DeclaredCheck[] {
  return [...new Set([...task_checks, ...project_checks, ...foundChecks])].map((command) => ({
    command,
    assignment: null,
    source: task_checks.includes(command) ? 'task' : 'project',
  }));
}

/** What the status lists. The checks of `reconcile` are the run's own. */
export function listedChecks(state: RunState): DeclaredCheck[] {
  const records = [...state.assignments.values()].filter(({ spec }) => spec.id !== RECONCILE);
  return [...sharedChecks(state), ...records.flatMap(ownChecks)];
}

/** Whether only the lead names this command. */
export function isLeadsCheck(state: RunState, command: string): boolean {
  const records = [...state.assignments.values()].filter(
    ({ spec }) => spec.id !== RECONCILE && spec.checks.includes(command),
  );
  const naming = [...sharedChecks(state), ...records.flatMap(ownChecks)].filter((check) => check.command === command);
  return naming.length > 0 && naming.every(({ source }) => source === 'lead');
}
