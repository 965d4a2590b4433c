import type { AgentContext, TurnRequest, TurnResult } from '../agents/contract.ts';
import { runTurn } from '../agents/turn.ts';
import { PreparedTrees } from '../jobs/prepared-trees.ts';
import { logsDirectory } from '../journal/layout.ts';
import { Slots } from '../process/slots.ts';
import { diskIsFull, Stop } from '../support/stop.ts';
import { Checks } from '../verify/checks.ts';
import type { Witness } from '../verify/submission.ts';
import { isCacheFull } from '../workspace/cache/cache.ts';
import { readCheckoutStatus } from '../workspace/git/checkout-status.ts';
import { History } from '../workspace/git/history.ts';
import { Snapshot } from '../workspace/git/snapshot.ts';
import { type Workspace, Workspaces } from '../workspace/workspaces.ts';
import type { Session } from './session.ts';
import type { StopController } from './stop-controller.ts';

/** All that the steps of a supervised run work with. */
export interface Run extends Session, Witness {
  stopper: StopController;
  fleet: AgentContext;
  workspaces: Workspaces;
  stages: PreparedTrees;
  slots: Slots;
}

export async function prepareRun(session: Session, halting: StopController, fleet: AgentContext): Promise<Run> {
  const { location, repository, journal, leases, sandbox, scratch } = session;
  const { state } = journal;
  leases.addHolders(sandbox.cleanupProcesses);
  const [base, survey] = await Promise.all([
    Snapshot.read(repository, state.launch.base),
    session.survey ?? readCheckoutStatus(repository),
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
  const stages = new PreparedTrees({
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
    stopper: halting,
    fleet,
    workspaces,
    stages,
    slots,
  };
}

type Errand = Omit<TurnRequest, 'slot' | 'place' | 'signal' | 'instructions'>;

/** One agent's turn in a workspace. What is not the agent's own doing stops the run, and is thrown. */
export async function takeTurn(
  run: Run,
  workspace: Workspace,
  errand: Errand,
): Promise<Extract<TurnResult, { ending: 'finished' | 'failed' }>> {
  const { stopper, history, workspaces } = run;
  stopper.throwIfStopping();
  const rules =
    errand.backend === 'command' ? undefined : ['AGENTS.md', 'CLAUDE.md'].find((name) => history.base.entry(name));
  const instructions = rules && (await history.blobs.text(history.base, rules));
  const place = workspaces.place(workspace, 'workers');
  const result = await run.slots.use((slot) =>
    runTurn(run.fleet, { ...errand, instructions, slot, place, signal: stopper.signal }),
  );
  if (result.ending === 'unable') throw new Stop(result.cause, result.detail, result.tail);
  if (result.ending === 'stopped') throw stopper.stop ?? new Stop('provider', 'The gateway turned an agent away.');
  if (isCacheFull(run.repository)) throw diskIsFull();
  return result;
}
