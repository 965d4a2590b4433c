import { listedChecks } from './declared-checks.ts';
import type { CheckReport } from './records.ts';
import { checkKey, type RunState } from './state.ts';

/** Each check with what is known of it on the base, and for a rejected assignment's, where it failed. */
export function checksSoFar(state: RunState): CheckReport[] {
  const failures = new Map(
    [...state.checks.values()].flatMap(([run]) => (run && run.state !== 'passed' ? [[run.command, run]] : [])),
  );
  return listedChecks(state).map((check) => {
    const base = state.checks.get(checkKey(state.launch.base.tree, check.command))?.[0];
    const rejection = state.works.get(check.assignment ?? '')?.attempts.at(-1)?.rejection;
    const failure = rejection?.reason === 'check_failed' ? failures.get(check.command) : undefined;
    const result = failure === base ? undefined : failure;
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
