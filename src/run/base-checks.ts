import { setTimeout as sleep } from 'node:timers/promises';
import { isLeadsCheck, listedChecks } from '../journal/declared-checks.ts';
import type { RunState } from '../journal/state.ts';
import type { Settings } from '../plan/settings.ts';
import { Stop } from '../support/stop.ts';
import type { Withheld } from '../support/withheld.ts';
import { baseResult, canRun } from '../verify/base-result.ts';
import { checkName } from '../verify/checks.ts';
import { lackOf } from '../verify/reasons.ts';
import { forEachCommand } from '../verify/verifier.ts';
import { neededByBase } from '../verify/withheld.ts';
import type { Run } from './run.ts';

/** A check that lacks something mostly fails at once, so the first agent waits this long for the base. */
const HEAD_START_MS = 2000;
/** Where the base names nothing that the sandbox keeps out, it waits only to see that the checks can start. */
const TIME_TO_START_MS = 250;

const spendsTokens = ({ backend }: Settings): boolean => backend !== 'command';

/** A run that was given no check at all gets the tests that `init` would find. Returns whether it got any just now. */
export async function findProjectTests({ state, journal, history }: Run): Promise<boolean> {
  const { settings, launch, foundChecks } = state;
  const given = [
    ...settings.task_checks,
    ...settings.project_checks,
    ...(launch.task.assignments ?? []).flatMap(({ checks }) => checks),
  ];
  const onlyReads = settings.read_only && [...state.assignments.values()].every(({ spec }) => spec.write.length === 0);
  if (given.length > 0 || onlyReads || foundChecks) return false;
  const { findTests, projectAt } = await import('../verify/find-tests.ts');
  const commands = (await findTests(projectAt(history))).map(({ check }) => check);
  if (commands.length > 0) journal.record({ type: 'checks_found', commands });
  return commands.length > 0;
}

/** Stops the run if a check needs what the sandbox keeps out. That is not the worker's fault, so it costs no repair. */
export function stopIfLacking(
  state: RunState,
  { command, withheld }: { command: string; withheld?: Withheld[] },
): void {
  if (withheld?.length && !isLeadsCheck(state, command))
    throw new Stop('environment', lackOf(command, withheld), undefined, withheld);
}

/** Tests that were found may need a build, or another way to start them. Returns the command that works. */
async function mendFoundCheck({ state, journal, verifier }: Run, found: string): Promise<string> {
  const { workingCommand } = await import('../verify/choose-tests.ts');
  const command = await workingCommand(verifier, found);
  if (command !== found && state.foundChecks?.includes(found)) {
    const commands = state.foundChecks.map((each) => (each === found ? command : each));
    journal.record({ type: 'checks_found', commands });
  }
  return command;
}

async function checkOnBase(run: Run, listed: string): Promise<void> {
  const { state, journal, verifier } = run;
  const command = state.foundChecks?.includes(listed) ? await mendFoundCheck(run, listed) : listed;
  const base = await baseResult(verifier, command);
  const name = checkName(command);
  // Finding out what a failing check lacks takes more runs of it. While models work, there is time for those.
  const isWorthSearching = spendsTokens(state.settings) || (state.foundChecks?.includes(command) && !canRun(base));
  const searches = !base.withheld && base.state !== 'passed' && isWorthSearching;
  const withheld = searches ? await neededByBase(verifier, command, base, true) : base.withheld;
  stopIfLacking(state, { command, withheld });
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

function listedCommands(state: RunState): string[] {
  const ofTaskFile = state.launch.task.assignments?.flatMap(({ checks }) => checks) ?? [];
  return [...new Set([...listedChecks(state).map(({ command }) => command), ...ofTaskFile])];
}

/** Runs the checks on the base while the agents work. What goes wrong stops the run. */
export async function checkBase(run: Run): Promise<void> {
  await forEachCommand(run.verifier, listedCommands(run.state), async (command) => {
    if (!run.stopper.signal.aborted)
      await checkOnBase(run, command).catch((error: unknown) => run.stopper.abort(error));
  });
}

/** Gives the base's checks a moment to stop the run before any tokens are spent. */
export async function giveHeadStart({ state, stopper, verifier }: Run, checking: Promise<void>): Promise<void> {
  const endsWithin = (ms: number): Promise<boolean> =>
    Promise.race([checking.then(() => true), sleep(ms, false, { ref: false })]);
  const mayLackSomething = async (): Promise<boolean> => {
    const text = listedCommands(state).join('\n');
    return (await verifier.withheld({ text, searchBase: true })).length > 0;
  };
  if (spendsTokens(state.settings) && !(await endsWithin(TIME_TO_START_MS))) {
    const rest = endsWithin(HEAD_START_MS - TIME_TO_START_MS);
    if (await Promise.race([mayLackSomething(), rest.then(() => false)])) await rest;
  }
  stopper.throwIfStopping();
}
