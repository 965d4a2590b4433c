import { PLACEHOLDERS } from '../agents/placeholders.ts';
import { type TurnJob, treeData, type WorkerTree } from '../jobs/job.ts';
import { type AssignmentRecord, type Attempt, currentAttempt } from '../journal/assignment-record.ts';
import { attemptLogPath } from '../journal/layout.ts';
import { coveredBy } from '../plan/paths.ts';
import { workerFor } from '../plan/roles.ts';
import { paragraphs } from '../support/prompt-layout.ts';
import type { Change } from '../workspace/git/change.ts';
import type { Snapshot } from '../workspace/git/snapshot.ts';
import { afterFindings, earlierMessages, messagesInDoubt, OTHER_ASSIGNMENT } from './briefs/messages.ts';
import { claimSchema } from './briefs/replies.ts';
import { continuationBrief, handoverBrief, workerBrief } from './briefs/worker.ts';
import { cacheKeyOf } from './cache-key.ts';
import type { Run } from './run.ts';
import { threadFor } from './threads.ts';

/** An attempt, with its assignment and the tree that it starts from. */
export interface OpenAttempt {
  record: AssignmentRecord;
  attempt: Attempt;
  start: Snapshot;
}

/** A worker goes on from its earlier changes, less those that no longer fit or were outside its lease. */
function earlierChanges({ record, start }: OpenAttempt): { commit: string; carried: Change[]; lost: string[] } {
  const source = record.attempts.findLast(
    ({ effect, readBack, rejection, undone }) => !undone && (effect || (readBack && rejection?.reason !== 'too_large')),
  );
  const { commit = '', changes = record.startsWith ?? [] } = source?.effect ?? {};
  const isLeased = source === record.attempts.at(-1) ? () => true : coveredBy(record.spec.write);
  const fits = ({ path, before }: Change): boolean => isLeased(path) && start.entry(path) === before;
  return {
    commit,
    carried: changes.filter(fits),
    lost: changes.filter((change) => !fits(change)).map(({ path }) => path),
  };
}

export function workerTreeOf(open: OpenAttempt): WorkerTree {
  const { record, attempt, start } = open;
  return {
    name: record.spec.id,
    start: treeData(start),
    carried: earlierChanges(open).carried,
    artifacts: record.spec.artifacts,
    placeholders: attempt.backend === 'command' ? [] : PLACEHOLDERS,
  };
}

/** A worker's turn as a job. `interrupted` when a stop cut off an earlier turn of the same attempt. */
export function workerTurn({ state, location }: Run, open: OpenAttempt, interrupted: boolean): TurnJob {
  const { record, attempt } = open;
  const { id: assignment, write, max_tokens } = record.spec;
  const { commit, lost } = earlierChanges(open);
  const others = (attempt.attempt > 1 ? [...state.assignments.values()] : [])
    .filter((other) => other !== record)
    .flatMap((other) => currentAttempt(other)?.effect?.commit.slice(0, 12) ?? []);
  const isFirstTurn = !interrupted && attempt.attempt === 1 && attempt.message === undefined;
  const continuation = isFirstTurn
    ? ''
    : continuationBrief(state, record, attempt, {
        interrupted,
        others,
        lost: lost.length > 0 ? { commit, paths: lost } : undefined,
      });
  const whole = paragraphs(
    workerBrief(state, record).trimEnd(),
    afterFindings(state, record),
    earlierMessages(record, attempt),
    continuation.trimEnd(),
  );
  const thread = threadFor(state, record, attempt);
  const wasLeads = thread !== undefined && thread.id === state.handover?.thread;
  // A turn that was cut off or failed may have ended before its prompt was in the thread.
  const takesOverFromLead =
    assignment === state.handover?.assignment && !record.attempts.some(({ turn }) => turn?.claim);
  const afterLead =
    takesOverFromLead &&
    paragraphs(handoverBrief(state, record).trimEnd(), earlierMessages(record, attempt), continuation.trimEnd());
  const goingOn = paragraphs(messagesInDoubt(record, attempt), continuation.trimEnd());
  const inThread = afterLead || (thread?.switched ? `${OTHER_ASSIGNMENT}\n\n${whole}` : goingOn);
  const isCommand = attempt.backend === 'command';
  return {
    ...workerFor(state.settings, record.spec),
    caller: { role: attempt.role, assignment, attempt: attempt.attempt },
    workerTree: workerTreeOf(open),
    access: write.length > 0 || isCommand ? 'write' : 'read',
    lease: write,
    prompt: thread && !isCommand ? inThread : whole,
    thread: thread && !isCommand ? { ...thread, afterLead: takesOverFromLead, promptAfresh: whole } : undefined,
    // As it was for the lead, whose start the provider has cached.
    schemaInPrompt: record.author === 'lead' || wasLeads,
    cacheKey: cacheKeyOf(state, assignment),
    replySchema: isCommand ? undefined : claimSchema(),
    allowance: max_tokens === undefined ? undefined : max_tokens - state.spend.counted({ assignment }),
    logPath: attemptLogPath(location, assignment, attempt.attempt),
  };
}
