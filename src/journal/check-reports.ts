import type { CheckReport } from '../verify/records.ts';
import { currentAttempt } from './assignment-record.ts';
import { listedChecks } from './declared-checks.ts';
import { checkKey, type RunState } from './state.ts';
import { reportKey } from './work-state.ts';

/** Each check as it was last judged. Until then, what is known of it on the base, and where a rejected assignment failed it. */
export function checksSoFar(state: RunState): CheckReport[] {
  const baseTree = state.launch.base.tree;
  const failed = [...state.checks.values()].filter((run) => run.state !== 'passed' && run.tree !== baseTree);
  const failures = new Map(failed.map((run) => [run.command, run]));
  const reports = listedChecks(state).map((check): CheckReport => {
    const judged = state.reports.get(reportKey(check));
    if (judged) return judged;
    const base = state.checks.get(checkKey(baseTree, check.command));
    const rejection = currentAttempt(state.assignments.get(check.assignment ?? ''))?.rejection;
    const result = rejection?.reason === 'check_failed' ? failures.get(check.command) : undefined;
    const shown = result ?? base;
    return {
      ...check,
      base: base?.state ?? null,
      result: result?.state ?? null,
      log_path: shown?.log_path ?? null,
      tail: shown?.tail || undefined,
      tests: null,
    };
  });
  return [...reports, ...state.heldOutReports];
}
