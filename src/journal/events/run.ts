import * as z from 'zod';
import { Assignment } from '../../plan/assignment.ts';
import * as field from '../../support/field.ts';
import { StopCause } from '../../support/stop.ts';
import { Warning } from '../../support/warning.ts';
import { Withheld } from '../../support/withheld.ts';
import { CheckReport, Proof, RejectionReason } from '../../verify/records.ts';
import { CommitStyle } from '../../workspace/result/commit-style.ts';
import { Result } from '../../workspace/result/publish.ts';
import { Membership } from '../group.ts';
import { JobTaken } from '../machines.ts';
import { FIRST_JOURNAL_SCHEMA } from '../migrate.ts';
import { Outcome, Phase } from '../records.ts';
import { commitAndTree, sessionEnd, sessionStart } from './fields.ts';

export const JOURNAL_SCHEMA = 'fak-journal/2';

/** How a run begins, goes on and ends. */
export const RUN_EVENTS = [
  field.event('launched', 'The first line. No agent has started yet.', {
    schema: z
      .enum([JOURNAL_SCHEMA, FIRST_JOURNAL_SCHEMA])
      .describe('A version 1 file is never rewritten. A resume adds lines of the current format to it.'),
    run_id: field.text('The id that every command takes.'),
    session_id: field.text("$CODEX_THREAD_ID at the launch, or else the run's id."),
    worktree: field.text('The working tree that it was launched from.'),
    group: Membership.optional(),
    rivals: field.texts("The ids of its rivals' runs, each of which has a journal of its own.").optional(),
    plan: z
      .object({
        requested_profile: field.text('The profile that was asked for.'),
        resolved_profile: field.text('The profile that the plan chose.'),
        work_class: field.text("The plan's class of the task."),
      })
      .describe('What the status repeats of the plan.'),
    task: z
      .object({
        id: field.text("The task's name."),
        text: field.text('What to do.'),
        assignments: z.array(Assignment).optional().describe('Its parts, if a task file gave them.'),
      })
      .describe('What was asked for.'),
    base: z
      .object({ ...commitAndTree, uncommitted: field.flag('It holds work that the user had not committed.') })
      .describe('The commit that the run starts from.'),
    branch: field.text('The branch that it started on. Absent for a detached HEAD.').optional(),
    author: field.text('"Name <address>", for its commits.'),
    commit_style: CommitStyle.optional().describe("How the repository's commit messages are written."),
    publishes: field.flag('A sound result gets a branch. False for the runs of `fak bench`.'),
    ...sessionStart,
  }),
  field.event('resumed', 'Another supervisor has taken the run over.', {
    ...sessionStart,
    reconsider: z.array(RejectionReason).describe('Work that was rejected for one of these reasons is judged again.'),
  }),
  field.event('warned', 'Something is worth telling the user.', Warning.shape),
  field.event('entered', 'The run is at another step.', {
    phase: Phase,
    note: field.text('What it waits for.').optional(),
  }),
  field.event('job_taken', 'A worker of the queue has taken a turn, or the checks.', JobTaken.shape),
  field.event('finished', 'The verdict. For a winning rival it is written again, with the branch.', {
    outcome: Outcome.describe('The verdict as it was drawn.'),
    result: Result.nullable().describe('The accepted work. Null if no change was accepted.'),
    proofs: z.record(z.string(), Proof).describe('The proof of each accepted assignment that has one.'),
    checks: z.array(CheckReport).describe('Each check, on the base and on the result.'),
    notices: field.texts('What fak noticed in the work, for a person to look at.').default([]),
    proof_tests: z
      .array(z.object({ command: field.text('The check.'), tests: field.texts('Its tests that are proof.') }))
      .optional()
      .describe('Every fixed and proving test, since the lists in the checks may be cut.'),
    ...sessionEnd,
  }),
  field.event('stopped', 'The supervisor has ended without a verdict. A resume goes on from here.', {
    cause: StopCause,
    detail: field.text('The cause, in a sentence.'),
    tail: field.text('The short end of the output that stopped the run.').optional(),
    withheld: z.array(Withheld).optional().describe('What a check needs and the sandbox keeps out.'),
    least_cap: field.number('The least that the cap has to be for the next step, if that is known.').optional(),
    group_cap: field.number("The cap of the run's group, if that stopped it, and not its own share.").optional(),
    ...sessionEnd,
  }),
] as const;
