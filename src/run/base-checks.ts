import { listedChecks } from '../journal/declared-checks.ts';
import { Stop } from '../support/stop.ts';
import { baseResult, canRun } from '../verify/base-result.ts';
import { checkName } from '../verify/checks.ts';
import type { Run } from './run.ts';

/** A run that was given no check at all gets the tests that `init` would find. */
export async function findProjectTests({ state, journal, history }: Run): Promise<void> {
  const { settings, launch, foundChecks } = state;
  const given = [
    ...settings.task_checks,
    ...settings.project_checks,
    ...(launch.task.assignments ?? []).flatMap(({ checks }) => checks),
  ];
  if (given.length > 0 || settings.read_only || foundChecks) return;
  const { findTests, projectAt } = await import('../verify/find-tests.ts');
  const commands = (await findTests(projectAt(history))).map(({ check }) => check);
  if (commands.length > 0) journal.record({ type: 'checks_found', commands });
}

async function checkOnBase({ state, journal, verifier }: Run, command: string): Promise<void> {
  const base = await baseResult(verifier, command);
  const name = checkName(command);
  if (base.withheld) {
    const names = base.withheld.join(' and ');
    const detail = `Tests of ${name} skip themselves for want of ${names}. Let it in with --env, or keep it out on purpose with --withhold.`;
    throw new Stop('environment', detail, undefined, { env: base.withheld });
  }
  if (state.foundChecks?.includes(command) && !canRun(base)) {
    journal.record({ type: 'checks_found', commands: state.foundChecks.filter((other) => other !== command) });
    journal.warn(
      'tests_cannot_run',
      `The project's tests (${name}) cannot run on the base, so the run goes on without them. See ${base.log_path}`,
    );
  }
  if (base.state === 'error' && state.settings.project_checks.includes(command))
    throw new Stop('environment', `The project's check ${name} cannot run on the base.`, base.tail);
}

/** Runs the checks on the base while the agents work. What goes wrong stops the run. */
export async function checkBase(run: Run): Promise<void> {
  const checking = listedChecks(run.state).map(({ command }) => checkOnBase(run, command));
  await Promise.all(checking.map((each) => each.catch((error: unknown) => run.stopper.abort(error))));
}
