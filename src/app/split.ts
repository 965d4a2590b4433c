import { formatTaskFile } from '../plan/task-file.ts';
import { assign } from '../run/split.ts';
import { usageError } from '../support/errors.ts';
import type { LaunchRequest } from './launch-request.ts';
import { inTrialRun } from './trial.ts';

/** Asks only the lead, and returns its assignments as the YAML of a task file. `onAsk` is called as the lead starts. */
export async function split(
  request: LaunchRequest,
  signal: AbortSignal,
  onAsk: () => void,
): Promise<{ taskFile: string; warnings: string[]; tokens: number }> {
  if (request.settings.backend === 'command')
    throw usageError('The command backend has no lead to ask. Use --backend codex or claude.');
  const task = { ...request.task, assignments: undefined };
  const settings = { ...request.settings, review: false };
  const state = await inTrialRun({ ...request, task, settings }, signal, async (trial) => {
    onAsk();
    await assign(trial);
    return trial.state;
  });
  const assignments = [...state.assignments.values()].map(({ spec }) => spec);
  return {
    taskFile: await formatTaskFile({ ...task, assignments }, settings.task_checks),
    warnings: state.warnings.filter(({ code }) => code === 'went_solo').map(({ message }) => message),
    tokens: state.spend.counted(),
  };
}
