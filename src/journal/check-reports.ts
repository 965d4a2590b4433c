import type { CheckReport } from '../verify/records.ts';
import { listedChecks } from './declared-checks.ts';
import { checkKey, type RunState } from './state.ts';

/** Each check with what is known of it on the base, and for a rejected assignment's, where it failed. */
export function checksSoFar(state: RunState): CheckReport[] {
  const failed = [...state.checks.values()].flatMap(([run]) => (run && run.state !== 'passed' ? [run] : []));
  const failures = new Map(
    failed.filter(({ tree }) => tree !== state.launch.base.tree).map((run) => [run.command, run]),
  );
  return listedChecks(state).map((check) => {
    const base = state.checks.get(checkKey(state.launch.base.tree, check.command))?.[0];
    const rejection = state.assignments.get(check.assignment ?? '')?.attempts.at(-1)?.rejection;
    const result = rejection?.reason === 'check_failed' ? failures.get(check.command) : undefined;
    const shown = result ?? base;
    return {
      ...check,
      base: base?.state ?? null,
      result: result?.state ?? null,
      log_path: shown?.log_path ?? null,
      tail: shown?.tail || undefined,
    };
  });
}
