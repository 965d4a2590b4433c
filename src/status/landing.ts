import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { AssignmentState } from '../journal/assignment-state.ts';
import { type Landed, Landing } from '../journal/landing-records.ts';
import { type RunLocation, stepFor } from '../journal/layout.ts';
import type { RunState } from '../journal/state.ts';
import { unlessMissing } from '../support/errors.ts';
import type { NextStep } from '../support/next-step.ts';
import { gitAnswer, type Repository } from '../workspace/git/git.ts';
import { resolveCommit } from '../workspace/git/repository.ts';
import { runTrailer } from '../workspace/result/commit-message.ts';
import { hasFilesOf } from '../workspace/result/merged.ts';
import { contains, HEADS } from '../workspace/result/publish.ts';
import type { Status } from './schema.ts';

/** The tries to land the run's latest result, the oldest first. */
function landingsOf({ finished, landings }: RunState): Landing[] {
  return landings.ended.filter(({ result }) => result === finished?.result?.commit).map((each) => Landing.parse(each));
}

/** What the journal tells of the landing of the latest result. */
export function landingStatus(state: RunState): Pick<Status, 'landed' | 'pull_request' | 'landing'> {
  const all = state.ending?.type === 'finished' ? landingsOf(state) : [];
  return {
    landed: all.findLast(({ landed }) => landed)?.landed ?? null,
    pull_request: all.findLast(({ pull_request }) => pull_request)?.pull_request,
    landing: all.at(-1),
  };
}

/** The assignment that mends the latest result for a branch, unless the result has landed without its work. */
export function menderStates(state: RunState): AssignmentState[] {
  const { mender: record, landings, finished } = state;
  if (!record || landings.mending?.result !== finished?.result?.commit) return [];
  const last = record.attempts.at(-1);
  const isBeingJudged = landings.session && last?.readBack && !last.rejection;
  if (last && (landings.latestMended || isBeingJudged)) return [{ record, kind: 'submitted', attempt: last }];
  if (!landings.session && landingsOf(state).at(-1)?.state === 'landed') return [];
  if (last?.rejection && !state.messages.waitFor(record.spec.id))
    return [{ record, kind: 'rejected', rejection: last.rejection }];
  return [{ record, kind: 'ready', attempt: last?.attempt ?? 1, cause: 'repair', parents: {} }];
}

export const showLanded = (before: string, commit: string): NextStep => ({
  action: 'compare',
  commit: before,
  ref: commit.slice(0, 12),
});

/** Git mostly keeps a branch in a file of its own, and reading that saves each run and each status a process. */
async function tipOf(repository: Repository, branch: string): Promise<string | undefined> {
  const file = join(repository.commonDir, HEADS, branch);
  const loose = unlessMissing(() => statSync(file).isFile() && readFileSync(file, 'utf8').trim());
  return loose && /^[\da-f]+$/.test(loose) ? loose : resolveCommit(repository, HEADS + branch);
}

/**
 * The latest landing of the run's result, if the user has taken it off its branch again, as by a reset. Work that was
 * rebased or squashed is still there, and a branch that was deleted has most likely been merged.
 */
export async function undoneLanding(
  { launch, landings, finished }: RunState,
  repository: Repository,
): Promise<Landed | undefined> {
  const { landed, tip: before } =
    landings.ended.findLast(({ landed, result }) => landed && result === finished?.result?.commit) ?? {};
  const tip = landed && (await tipOf(repository, landed.onto));
  if (!landed || !before || !tip || (await contains(repository, tip, landed.commit))) return undefined;
  const isThere =
    (await gitAnswer(repository, 'rev-list', '-1', '-F', `--grep=${runTrailer(launch.run_id)}`, tip, `^${before}`)) ||
    (await hasFilesOf(repository, { commit: landed.commit, base: before }, tip));
  return isThere ? undefined : landed;
}

function withoutLanding(status: Status, { onto }: Landed): Status {
  const message = `The result landed on ${onto}, which no longer holds it.`;
  return {
    ...status,
    landed: null,
    landing: status.landing?.landed ? undefined : status.landing,
    warnings: [...status.warnings, { code: 'landing_undone', message }],
  };
}

/** Once the branch has moved, a plain merge would make a tree that nobody has checked. */
export async function withBranchState(
  recorded: Status,
  state: RunState,
  location: RunLocation,
  repository: Repository,
): Promise<Status> {
  const { launch, landings } = state;
  const undone = recorded.landed && (await undoneLanding(state, repository));
  const status = undone ? withoutLanding(recorded, undone) : recorded;
  const { result, outcome, landing } = status;
  const withNext = (next: NextStep): Status => ({ ...status, outcome: { ...outcome, next } });
  if (!result || outcome.next.action === 'compare') return status;
  if (landing?.state === 'landed') return outcome.verdict === 'verified' ? withNext(landing.next) : status;
  const prepared = landings.prepared.findLast((each) => each.result === result.commit && !each.pushed_to);
  const onto = prepared?.onto ?? landing?.onto ?? launch.branch;
  const tip = onto && (await tipOf(repository, onto));
  if (!onto || !tip) return status;

  // A kill may have come between the branch's move and the journal's line about it.
  if (prepared && (await contains(repository, tip, prepared.commit))) {
    const { commit } = prepared;
    return { ...withNext(showLanded(prepared.tip, commit)), landed: { onto, commit }, landing: undefined };
  }
  if (landing && (landing.tip ?? tip) === tip) return withNext(landing.next);
  const offersResult = outcome.next.action === 'merge' || outcome.next.action === 'apply';
  const hasMoved = tip !== (launch.base.uncommitted ? await resolveCommit(repository, `${result.base}^`) : result.base);
  if (!offersResult || !hasMoved || (await contains(repository, tip, result.commit))) return status;
  return withNext(stepFor(location, 'land', onto === launch.branch ? undefined : { onto }));
}
