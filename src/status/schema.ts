import * as z from 'zod';
import { Membership } from '../journal/group.ts';
import { Landed, Landing, PullRequest } from '../journal/landing-records.ts';
import { MachineWork } from '../journal/machines.ts';
import { AttemptCause, Claim, Outcome, Phase } from '../journal/records.ts';
import { Choice } from '../journal/rivals.ts';
import * as field from '../support/field.ts';
import { StopCause } from '../support/stop.ts';
import { Warning } from '../support/warning.ts';
import { Withheld } from '../support/withheld.ts';
import { CheckReport, Finding, Proof, RejectionReason, Verdict, WaivableReason } from '../verify/records.ts';
import { Result } from '../workspace/result/publish.ts';
import { STATUS_SCHEMA } from './schema-name.ts';

export const WorkerStatus = z.object({
  role_id: field.text('The slot: worker-N.'),
  pid: field.number('Only for a run that has a receipt and no journal.').optional(),
  state: z
    .enum(['running', 'completed', 'exited'])
    .describe('How its latest turn stands. exited means that the turn did not finish.'),
  process_alive: field.flag('Its agent is at work now.'),
  log_path: field.text('The output of its latest turn.').optional(),
  log_bytes: field.number('The size of that file.'),
  updated_at: field.text('When that file last grew, in ISO 8601.'),
  turns_started: field.number('How many turns it began.'),
  turns_completed: field.number('How many of them finished.'),
  last_event: field.text("The type of the log's last event.").optional(),
});
export type WorkerStatus = z.infer<typeof WorkerStatus>;

export const AssignmentStatus = z.object({
  id: field.text('Its name, unique in the run.'),
  text: field.text('What it is to do.'),
  write: field.texts('Its lease: the paths that it may change. Without any, it only reads.'),
  after: field.texts('The assignments whose accepted work it starts from.'),
  role_id: field.text('The slot that worked on it last.').nullable(),
  attempts: field.number('How many attempts it has had.'),
  state: z
    .enum(['queued', 'working', 'stopped', 'accepted', 'rejected'])
    .describe('Until the verdict, accepted means only that nothing has rejected it.'),
  reason: RejectionReason.nullable(),
  detail: field.text('Why it was rejected, in a sentence.').nullable(),
  tail: field.text('The short end of the failing output.').nullable(),
  proof: Proof.nullable(),
  claim: Claim.nullable(),
  changed: field.texts('The files that it really changed.'),
  ref: field.text('The ref that holds its work, accepted or not.').nullable(),
  commit: field.text('The commit of that work. Its parent is the tree that it started from.').nullable(),
  commit_message: field.text('The message of its commit in the result.').optional(),
  backend: field.text('The agent of its latest attempt.').nullable(),
  model: field.text('The model that really ran, as the gateway saw it.').nullable(),
  counted_tokens: field.number('What all its attempts count against the cap.'),
  elapsed_ms: field.number('How long its turns took.'),
  action: field.text('While the run goes on: what it is doing or waiting for.').nullable(),
});
export type AssignmentStatus = z.infer<typeof AssignmentStatus>;

/** Something that the user said to the run after its launch. */
export const MessageStatus = z.object({
  id: field.text('Unique in the run.'),
  text: field.text('What you said.'),
  assignment: field.text('Whom you named. Null if it is for the whole run.').nullable(),
  to: field.texts('The assignments that have to read it before the verdict.'),
  read_by: field.texts('The assignments that have read it.'),
  follow_up: field.flag('It became an assignment of its own.'),
});
export type MessageStatus = z.infer<typeof MessageStatus>;

export const Span = z.object({
  role_id: field.text('lead, worker-N, reviewer, or witness for a stretch of checks.'),
  assignment: field.text("A worker's assignment.").nullable(),
  attempt: field.number("The number of a worker's attempt, from 1.").nullable(),
  cause: AttemptCause.nullable(),
  start_ms: field.number('When it began, since the launch.'),
  end_ms: field.number('When it ended, since the launch. The present, if it goes on.'),
  reason: RejectionReason.nullable().describe('Why this attempt was rejected, even if a later one was accepted.'),
  detail: field.text('That reason in a sentence.').nullable(),
  claim: field.text("The worker's own summary.").nullable(),
  log_path: field.text("The agent's output.").nullable(),
});
export type Span = z.infer<typeof Span>;

const Waiver = z.object({
  assignment: field.text('Whose work it is about.'),
  reason: WaivableReason.describe('The rule that rejected it.'),
});

/** What an agent wants the user to know. It decides nothing. */
export const Remark = z.object({
  assignment: field.text("Whose worker made it. Null for the reviewer's.").nullable(),
  text: field.text('The remark.'),
});
export type Remark = z.infer<typeof Remark>;

export const RivalStatus = z.object({
  rival: field.number('Its number, from 1.'),
  verdict: Verdict,
  proof: Proof.nullable(),
  chosen: field.flag("Its result is the run's."),
  ref: field.text('The ref of its result, or else of the work that was rejected or stopped.').nullable(),
  commit: field.text('The commit of the same.').nullable(),
  run_id: field.text('Its own run, which every command takes.'),
  state: z.enum(['queued', 'running', 'stopped', 'finished']).describe('How far it is.'),
  stopped: StopCause.nullable(),
  reason: field.text('Its verdict in a sentence.'),
  backend: field.text('Its agent.'),
  model: field.text('Its model.').nullable(),
  counted_tokens: field.number('What it counts against the cap.'),
  elapsed_ms: field.number('How long it took.'),
  changed_lines: field.number('The size of its diff. Null unless it was compared with another sound rival.').nullable(),
  tests_passed: field
    .number("How many of all the rivals' proving tests it passes. Null unless it was compared.")
    .nullable(),
  tests_failing: field.texts('The first of those that it does not pass.'),
});
export type RivalStatus = z.infer<typeof RivalStatus>;

const tokens = {
  counted_tokens: field.number('What counts against the cap: input that was not read from the cache, and output.'),
  input_tokens: field.number('All input.'),
  cached_input_tokens: field.number('The part of the input that was read from the cache.'),
  output_tokens: field.number('All output.'),
  cost: field.number('The price, where your config gives one for every model that ran.').optional(),
};

const OUTCOME_NOW = 'The verdict as it stands now. A branch that was moved off the result makes it unverified.';

export const Status = z.object({
  schema: z.literal(STATUS_SCHEMA),
  session_id: field.text("$CODEX_THREAD_ID at the launch, or else the run's id."),
  run_id: field.text('The id that every command takes.'),
  launched_at: field.text('When it was launched, in ISO 8601.'),
  requested_profile: field.text('The profile that was asked for.'),
  resolved_profile: field.text('The profile that the plan chose.'),
  work_class: field.text("The plan's class of the task."),
  state: z
    .enum(['running', 'attention', 'complete'])
    .describe(
      "complete: it has finished, and so did each worker's last turn. attention: it has ended in another way. Read outcome.verdict for the verdict.",
    ),
  running: field.number('How many worker slots are at work.'),
  completed: field.number('How many finished their latest turn.'),
  exited: field.number('How many did not.'),
  outcome: Outcome.describe(OUTCOME_NOW),
  workers: z.array(WorkerStatus).describe('The worker slots that have started.'),

  /** The wave or the rivals that it is one of. */
  group: Membership.optional(),
  task: z
    .object({ id: field.text("The task's name."), text: field.text('What to do.') })
    .describe('What was asked for.'),
  phase: z
    .object({ name: Phase, note: field.text('What it waits for.').optional() })
    .nullable()
    .describe('What it is doing. Null unless it is running.'),
  elapsed_ms: field.number('The time under a supervisor, without the pauses between a stop and a resume.'),
  stopped: StopCause.nullable(),
  stop_tail: field.text('The short end of the output that stopped the run.').nullable(),
  withheld: z
    .array(Withheld)
    .optional()
    .describe('What a check needs and the sandbox keeps out, if that stopped the run.'),
  assignments: z.array(AssignmentStatus).describe('The parts of the task.'),
  messages: z.array(MessageStatus).describe('What you said to the run after its launch.'),
  checks: z.array(CheckReport).describe('Each check, on the base and on the result.'),
  waivers: z.array(Waiver).describe('The rules that you overruled with `fak accept`.'),
  waivable: z
    .array(
      Waiver.extend({
        detail: field.text('The rejection, in a sentence.'),
        paths: field.texts('The files outside the lease, or the missing artifacts.'),
      }),
    )
    .describe('What `fak accept` would overrule now.'),
  notices: field.texts('What fak noticed in the work, for a person to look at. Empty until the run has finished.'),
  review: field.text('The reason that the reviewer gave in its latest reply.').nullable(),
  remarks: z.array(Remark).optional().describe('What the agents want you to know. It decides nothing.'),
  findings: z
    .array(Finding.extend({ assignment: field.text('Whose finding it is.') }))
    .describe('What the workers found, where the quote is in the file that it cites.'),
  summary: field
    .text("The lead's summary of the findings, or that of the one worker who had the whole task.")
    .nullable(),
  result: Result.nullable().describe(
    'The accepted work. Null until the run has finished, and if no change was accepted.',
  ),
  landed: Landed.nullable().describe(
    'Null unless `fak land` has put this result on a branch, and it has not been taken off again.',
  ),
  pull_request: PullRequest.optional(),
  landing: Landing.optional().describe('How the latest `fak land` of this result ended.'),
  rivals: z.array(RivalStatus).optional().describe("With --best-of: each rival's outcome."),
  choice: z
    .object({
      why: field.text('The reason, in a sentence.'),
      review: field.text("The reviewer's reason, if it decided.").nullable(),
      tests: Choice.shape.tests,
    })
    .optional()
    .describe('Once the rivals have ended: why this is the status of that one.'),
  title: field.text("One line that describes the result, in the style of the repository's commits.").optional(),
  budget: z
    .object({
      max_tokens: field.number('The cap.'),
      ...tokens,
      overshoot_tokens: field.number('By how much the cap was passed.'),
      metering: z
        .enum(['exact', 'estimated', 'none'])
        .describe(
          'estimated: the provider did not state the usage of some request. none: no request of a command agent passed the gateway.',
        ),
    })
    .describe('The tokens of the whole run.'),
  roles: z
    .array(
      z.object({
        role_id: field.text('lead, worker-N or reviewer, or the name of a rival.'),
        models: field.texts('The models that really ran.'),
        ...tokens,
      }),
    )
    .describe('The tokens of each role.'),
  timeline: z.array(Span).describe('Each turn of an agent, and each stretch of checks.'),
  machines: z.array(MachineWork).optional().describe('With --queue: which worker did what.'),
  guard: z
    .object({
      forwarded: field.number('How many model requests it passed on.'),
      refused: field.number('How many it did not.'),
      denied: field.number('How many tool calls the policy denied.'),
      audit: z
        .enum(['intact', 'broken', 'none'])
        .describe("Whether the audit log's chain holds. none: there is no log."),
      audit_path: field.text('The audit log.').nullable(),
    })
    .describe('What passed the gateway.'),
  sandbox: field.flag('False if any part of the run was done with --no-sandbox.'),
  warnings: z.array(Warning).describe('What is worth knowing about the run.'),
  supervisor_pid: field.number('The pid of its latest supervisor, which may have ended.').nullable(),
  journal_path: field.text('The journal that this status is computed from.').nullable(),
});
export type Status = z.infer<typeof Status>;

/** What one role, or the whole run, has spent. */
export type Tokens = Omit<Status['roles'][number], 'role_id' | 'models'>;

/** As `--json` prints it, with the next step as a command line. */
export const PrintedStatus = Status.extend({
  outcome: Outcome.extend({ next: field.text('The command to type now.') }).describe(OUTCOME_NOW),
}).meta({ title: 'fak status', description: 'What `fak status --json` prints. A version may gain optional fields.' });
