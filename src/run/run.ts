import { join } from 'node:path';
import type { AgentContext, TurnResult } from '../agents/contract.ts';
import { BaseChecksStore } from '../jobs/base-checks-store.ts';
import type { CheckJob, Executor, TurnJob } from '../jobs/job.ts';
import { StoredChecks } from '../jobs/stored-checks.ts';
import { isLeadsCheck } from '../journal/declared-checks.ts';
import type { Entry } from '../journal/events.ts';
import { groupDirectory } from '../journal/group.ts';
import { logsDirectory, refPrefix, runDirectory } from '../journal/layout.ts';
import type { RunState } from '../journal/state.ts';
import { openExecutor } from '../queue/open-executor.ts';
import { Stop } from '../support/stop.ts';
import type { RunCheck } from '../verify/checks.ts';
import { withOwnInstall } from '../verify/dependencies.ts';
import { type Verifier, verifierFor } from '../verify/verifier.ts';
import { readCheckoutStatus } from '../workspace/git/checkout-status.ts';
import { History } from '../workspace/git/history.ts';
import { Snapshot } from '../workspace/git/snapshot.ts';
import { Inbox } from './inbox.ts';
import { storedInputs } from './inputs.ts';
import type { Session } from './session.ts';
import type { StopController } from './stop-controller.ts';

/** All that the steps of a supervised run work with. */
export interface Run extends Pick<Session, 'location' | 'repository' | 'journal' | 'leases' | 'group'> {
  state: RunState;
  history: History;
  stopper: StopController;
  executor: Executor;
  verifier: Verifier;
  /** Set for a turn whose answer may turn out not to be wanted. */
  dropped?: AbortSignal;
  inbox: Inbox;
}

function purposeOf({ options = {} }: CheckJob, isRepeat: boolean): Entry<'checked'>['purpose'] {
  if (options.heldOut) return 'held_out';
  if (options.only) return 'some_tests';
  return isRepeat || Object.keys(options).length > 0 ? 'repeat' : undefined;
}

/** Each run of a check is journalled, and stored with its tests so that a resume after a stop need not run it again. */
function journalledChecks(
  { journal }: Session,
  executor: Executor,
  stored: StoredChecks,
  ofBase: BaseChecksStore,
): RunCheck {
  return (job, key, dropped) =>
    stored.orRun(key, async () => {
      const runs = await ofBase.orRun(job, key, () => executor.check(job, dropped));
      for (const [at, { state, log_path, tail, reused }] of runs.entries()) {
        const purpose = purposeOf(job, at > 0 || key === undefined);
        const { tree, command } = job;
        journal.record({ type: 'checked', tree: tree.tree, command, state, log_path, tail, purpose, reused });
      }
      return runs;
    });
}

export async function prepareRun(
  session: Session,
  stopper: StopController,
  gateway: AgentContext['gateway'],
): Promise<Run> {
  const { location, repository, journal, leases, sandbox, scratch, group } = session;
  const { state } = journal;
  const { launch } = state;
  const tip = state.landings.session?.tip;
  const settings = await withOwnInstall(state.settings, repository, launch.base.commit);
  leases.addHolders(sandbox.cleanupProcesses);
  const [base, checkoutStatus] = await Promise.all([
    session.base ?? Snapshot.read(repository, tip ?? launch.base),
    session.checkoutStatus ?? group?.checkoutStatus ?? readCheckoutStatus(repository),
  ]);
  const history = new History(repository, base, launch.author);
  const executor = await openExecutor({
    history,
    checkoutStatus,
    sandbox,
    scratch,
    settings,
    gateway,
    run: location.id,
    checkout: leases.checkout,
    home: location.home.directory,
    signal: stopper.signal,
    logs: logsDirectory(location),
    isLeadsCheck: (command) => isLeadsCheck(state, command),
    inputs: storedInputs(launch.group ? groupDirectory({ ...location, id: launch.group.id }) : runDirectory(location)),
    labels: launch.group,
    limits: group?.limits,
    launchBase: group?.launchBase ?? (tip && (await Snapshot.read(repository, launch.base))),
    runId: location.id,
    returnedWork: join(logsDirectory(location), 'returned'),
    onWarning: ({ code, message }) => journal.warn(code, message),
    onWait: (what) => journal.enter(state.phase.phase, what),
    onTaken: (machine, caller) => journal.record({ type: 'job_taken', machine, caller }),
  });
  for (const { code, message } of executor.warnings) journal.warn(code, message);
  const stored = new StoredChecks(join(logsDirectory(location), `checks-${state.generation}`));
  const ofBase = new BaseChecksStore({
    repository,
    base: launch.base,
    logs: logsDirectory(location),
    since: performance.timeOrigin,
    afresh: state.generation > 0,
    signal: stopper.signal,
  });
  const verifier = verifierFor(executor, history, settings, {
    runCheck: journalledChecks(session, executor, stored, ofBase),
    stores: [stored, ofBase],
    productPaths: launch.task.assignments?.flatMap(({ write, artifacts }) => [...write, ...artifacts]),
  });
  verifier.lockRefs = `${refPrefix(location.id)}lock-files/`;
  const inbox = new Inbox(location, journal, (error) => stopper.abort(error));
  return { location, repository, journal, leases, group, state, history, stopper, executor, verifier, inbox };
}

/** One agent's turn. What is not the agent's own doing stops the run, and is thrown. */
export async function takeTurn(
  { stopper, executor, group, dropped }: Pick<Run, 'stopper' | 'executor' | 'group' | 'dropped'>,
  job: TurnJob,
  onThread: (thread: string) => void = () => {},
): Promise<Extract<TurnResult, { ending: 'finished' | 'failed' }>> {
  const turn = (): Promise<TurnResult> => {
    stopper.throwIfStopping();
    return executor.turn(job, onThread, dropped);
  };
  const result = await (group && job.workerTree ? group.inTurn(turn, stopper.signal) : turn());
  dropped?.throwIfAborted();
  if (result.ending === 'unable') throw new Stop(result.cause, result.detail, result.tail);
  if (result.ending === 'stopped') throw stopper.stop ?? new Stop('provider', 'The gateway turned an agent away.');
  return result;
}
