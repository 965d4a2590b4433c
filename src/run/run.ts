import type { AgentContext, TurnResult } from '../agents/contract.ts';
import type { Executor, TurnJob } from '../jobs/job.ts';
import { LocalExecutor } from '../jobs/local-executor.ts';
import type { Journal } from '../journal/journal.ts';
import { logsDirectory } from '../journal/layout.ts';
import { checkKey, type RunState } from '../journal/state.ts';
import { reviewerOf } from '../plan/roles.ts';
import { Stop } from '../support/stop.ts';
import { Checks, type RunCheck } from '../verify/checks.ts';
import type { Verifier } from '../verify/verifier.ts';
import { readCheckoutStatus } from '../workspace/git/checkout-status.ts';
import { History } from '../workspace/git/history.ts';
import { Snapshot } from '../workspace/git/snapshot.ts';
import type { Session } from './session.ts';
import type { StopController } from './stop-controller.ts';

/** All that the steps of a supervised run work with. */
export interface Run extends Pick<Session, 'location' | 'repository' | 'journal' | 'leases'> {
  state: RunState;
  history: History;
  stopper: StopController;
  executor: Executor;
  verifier: Verifier;
}

/** Each run of a check is journalled, so that a resume does not run it again. */
function journalledChecks(journal: Journal, executor: Executor): RunCheck {
  return async (job, nth) => {
    const { tree } = job.tree;
    const known = journal.state.checks.get(checkKey(tree, job.command))?.[nth];
    if (known) return known;
    const run = await executor.check(job);
    journal.record({ type: 'checked', tree, command: job.command, ...run });
    return run;
  };
}

export async function prepareRun(
  session: Session,
  stopper: StopController,
  gateway: AgentContext['gateway'],
): Promise<Run> {
  const { location, repository, journal, leases, sandbox, scratch } = session;
  const { state } = journal;
  const { launch, settings } = state;
  leases.addHolders(sandbox.cleanupProcesses);
  const [base, survey] = await Promise.all([
    Snapshot.read(repository, launch.base),
    session.checkoutStatus ?? readCheckoutStatus(repository),
  ]);
  const history = new History(repository, base, launch.author);
  const executor = await LocalExecutor.open({
    history,
    survey,
    sandbox,
    scratch,
    settings,
    gateway,
    run: location.id,
    checkout: leases.checkout,
    home: location.home.directory,
    signal: stopper.signal,
    logs: logsDirectory(location),
  });
  for (const { code, message } of executor.warnings) journal.warn(code, message);
  const verifier = {
    history,
    checks: new Checks(base, journalledChecks(journal, executor)),
    setup: settings.setup,
    hasReviewer: reviewerOf(settings) !== undefined,
    productPaths: new Set(launch.task.assignments?.flatMap(({ write, artifacts }) => [...write, ...artifacts])),
  };
  return { location, repository, journal, leases, state, history, stopper, executor, verifier };
}

/** One agent's turn. What is not the agent's own doing stops the run, and is thrown. */
export async function takeTurn(
  { stopper, executor }: Run,
  job: TurnJob,
  onThread: (thread: string) => void = () => {},
): Promise<Extract<TurnResult, { ending: 'finished' | 'failed' }>> {
  stopper.throwIfStopping();
  const result = await executor.turn(job, onThread);
  if (result.ending === 'unable') throw new Stop(result.cause, result.detail, result.tail);
  if (result.ending === 'stopped') throw stopper.stop ?? new Stop('provider', 'The gateway turned an agent away.');
  return result;
}
