import type { Fleet, Turn, TurnResult } from '../agents/contract.ts';
import { runTurn } from '../agents/turn.ts';
import { Slots } from '../guard/process/slots.ts';
import { logsDirectory } from '../journal/layout.ts';
import { diskIsFull, Stop } from '../journal/stop.ts';
import { Checks } from '../witness/checks.ts';
import type { Witness } from '../witness/pieces.ts';
import { Stages } from '../witness/stages.ts';
import { isCacheFull } from '../workspace/cache/cache.ts';
import { History } from '../workspace/git/history.ts';
import { Snapshot } from '../workspace/git/snapshot.ts';
import { surveyCheckout } from '../workspace/git/survey.ts';
import { type Workspace, Workspaces } from '../workspace/workspaces.ts';
import type { Halting } from './halting.ts';
import type { Session } from './session.ts';

/** All that the steps of a supervised run work with. */
export interface Run extends Session, Witness {
  halting: Halting;
  fleet: Fleet;
  workspaces: Workspaces;
  stages: Stages;
  slots: Slots;
}

export async function prepareRun(session: Session, halting: Halting, fleet: Fleet): Promise<Run> {
  const { location, repository, journal, leases, sandbox, scratch } = session;
  const { state } = journal;
  leases.addKeepers(sandbox.keepers);
  const [base, survey] = await Promise.all([
    Snapshot.read(repository, state.launch.base),
    session.survey ?? surveyCheckout(repository),
  ]);
  const history = new History(repository, base, state.launch.author);
  const workspaces = await Workspaces.open({
    history,
    survey,
    sandbox,
    scratch,
    run: location.id,
    checkout: leases.checkout,
    home: location.home.directory,
    hasSetup: state.settings.setup !== undefined,
  });
  for (const { code, message } of workspaces.warnings) journal.warn(code, message);
  const slots = new Slots();
  const { signal } = halting;
  const stages = new Stages({
    repository,
    workspaces,
    sandbox,
    settings: state.settings,
    slots,
    signal,
    logs: logsDirectory(location),
  });
  return {
    ...session,
    state,
    history,
    checks: new Checks(journal, stages, base),
    halting,
    fleet,
    workspaces,
    stages,
    slots,
  };
}

type Errand = Omit<Turn, 'slot' | 'place' | 'signal' | 'instructions'>;

/** One agent's turn in a workspace. What is not the agent's own doing stops the run, and is thrown. */
export async function takeTurn(
  run: Run,
  workspace: Workspace,
  errand: Errand,
): Promise<Extract<TurnResult, { ending: 'finished' | 'failed' }>> {
  const { halting, history, workspaces } = run;
  halting.throwIfStopping();
  const rules =
    errand.backend === 'command' ? undefined : ['AGENTS.md', 'CLAUDE.md'].find((name) => history.base.entry(name));
  const instructions = rules && (await history.blobs.text(history.base, rules));
  const place = workspaces.place(workspace, 'workers');
  const result = await run.slots.use((slot) =>
    runTurn(run.fleet, { ...errand, instructions, slot, place, signal: halting.signal }),
  );
  if (result.ending === 'unable') throw new Stop(result.cause, result.detail, result.tail);
  if (result.ending === 'stopped') throw halting.stop ?? new Stop('provider', 'The gateway turned an agent away.');
  if (isCacheFull(run.repository)) throw diskIsFull();
  return result;
}
