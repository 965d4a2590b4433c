import * as z from 'zod';
import { Membership } from '../journal/group.ts';
import { Landed, Landing, PullRequest } from '../journal/landing-records.ts';
import { MachineWork } from '../journal/machines.ts';
import { AttemptCause, Claim, Outcome, Phase } from '../journal/records.ts';
import { Choice } from '../journal/rivals.ts';
import { StopCause } from '../support/stop.ts';
import { Warning } from '../support/warning.ts';
import { Withheld } from '../support/withheld.ts';
import { CheckReport, Finding, Proof, RejectionReason, Verdict, WaivableReason } from '../verify/records.ts';
import { Result } from '../workspace/result/publish.ts';
import { STATUS_SCHEMA } from './schema-name.ts';

export const WorkerStatus = z.object({
  role_id: z.string(),
  pid: z.number().optional(),
  state: z.enum(['running', 'completed', 'exited']),
  process_alive: z.boolean(),
  log_path: z.string().optional(),
  log_bytes: z.number(),
  updated_at: z.string(),
  turns_started: z.number(),
  turns_completed: z.number(),
  last_event: z.string().optional(),
});
export type WorkerStatus = z.infer<typeof WorkerStatus>;

export const AssignmentStatus = z.object({
  id: z.string(),
  text: z.string(),
  write: z.array(z.string()),
  after: z.array(z.string()),
  role_id: z.string().nullable(),
  attempts: z.number(),
  state: z.enum(['queued', 'working', 'stopped', 'accepted', 'rejected']),
  reason: RejectionReason.nullable(),
  /** The reason in a sentence, and the short end of the failing output. */
  detail: z.string().nullable(),
  tail: z.string().nullable(),
  proof: Proof.nullable(),
  claim: Claim.nullable(),
  changed: z.array(z.string()),
  ref: z.string().nullable(),
  /** The effect. Its parent is the tree that it started from. */
  commit: z.string().nullable(),
  /** The message of its commit in the result. */
  commit_message: z.string().optional(),
  backend: z.string().nullable(),
  model: z.string().nullable(),
  counted_tokens: z.number(),
  elapsed_ms: z.number(),
  /** While the run goes on: what it is doing or waiting for. */
  action: z.string().nullable(),
});
export type AssignmentStatus = z.infer<typeof AssignmentStatus>;

/** Something that the user said to the run after its launch. */
export const MessageStatus = z.object({
  id: z.string(),
  text: z.string(),
  /** Null if it is for the whole run. */
  assignment: z.string().nullable(),
  /** The assignments that have to read it before the verdict, and those that have read it. */
  to: z.array(z.string()),
  read_by: z.array(z.string()),
  /** It became an assignment of its own. */
  follow_up: z.boolean(),
});
export type MessageStatus = z.infer<typeof MessageStatus>;

/** One turn of an agent, or one stretch of checks (with the role `witness`). */
export const Span = z.object({
  role_id: z.string(),
  assignment: z.string().nullable(),
  attempt: z.number().nullable(),
  cause: AttemptCause.nullable(),
  /** Since the launch. */
  start_ms: z.number(),
  end_ms: z.number(),
  /** Why this attempt was rejected, even if a later one was accepted. */
  reason: RejectionReason.nullable(),
  detail: z.string().nullable(),
  claim: z.string().nullable(),
  log_path: z.string().nullable(),
});
export type Span = z.infer<typeof Span>;

const Waiver = z.object({ assignment: z.string(), reason: WaivableReason });

/** What an agent wants the user to know. It decides nothing. `assignment` is null for the reviewer's. */
export const Remark = z.object({ assignment: z.string().nullable(), text: z.string() });
export type Remark = z.infer<typeof Remark>;

export const RivalStatus = z.object({
  /** From 1. */
  rival: z.number(),
  verdict: Verdict,
  proof: Proof.nullable(),
  chosen: z.boolean(),
  /** Its result, or else the work that was rejected or stopped. */
  ref: z.string().nullable(),
  commit: z.string().nullable(),
  /** Its own run, which every command takes. */
  run_id: z.string(),
  state: z.enum(['queued', 'running', 'stopped', 'finished']),
  stopped: StopCause.nullable(),
  reason: z.string(),
  backend: z.string(),
  model: z.string().nullable(),
  counted_tokens: z.number(),
  elapsed_ms: z.number(),
  /** Null unless it was compared with another sound rival. */
  changed_lines: z.number().nullable(),
  tests_passed: z.number().nullable(),
  /** The first of the rivals' proving tests that it does not pass. */
  tests_failing: z.array(z.string()),
});
export type RivalStatus = z.infer<typeof RivalStatus>;

const tokens = {
  counted_tokens: z.number(),
  input_tokens: z.number(),
  cached_input_tokens: z.number(),
  output_tokens: z.number(),
  /** Where the user's config gives a price for every model that ran. */
  cost: z.number().optional(),
};

export const Status = z.object({
  schema: z.literal(STATUS_SCHEMA),
  session_id: z.string(),
  run_id: z.string(),
  launched_at: z.string(),
  requested_profile: z.string(),
  resolved_profile: z.string(),
  work_class: z.string(),
  state: z.enum(['running', 'attention', 'complete']),
  running: z.number(),
  completed: z.number(),
  exited: z.number(),
  outcome: Outcome,
  workers: z.array(WorkerStatus),

  /** The wave or the rivals that it is one of. */
  group: Membership.optional(),
  task: z.object({ id: z.string(), text: z.string() }),
  /** Null unless it is running. `note` says what it waits for. */
  phase: z.object({ name: Phase, note: z.string().optional() }).nullable(),
  /** Time under a supervisor, without the pauses between a stop and a resume. */
  elapsed_ms: z.number(),
  stopped: StopCause.nullable(),
  /** The short end of the output that stopped the run. */
  stop_tail: z.string().nullable(),
  /** What a check needs and the sandbox keeps out, if that stopped the run. */
  withheld: z.array(Withheld).optional(),
  assignments: z.array(AssignmentStatus),
  messages: z.array(MessageStatus),
  checks: z.array(CheckReport),
  /** The rules that the user overruled with `accept`. */
  waivers: z.array(Waiver),
  /** What `accept` would overrule now. `paths` are the files outside the lease, or the missing artifacts. */
  waivable: z.array(Waiver.extend({ detail: z.string(), paths: z.array(z.string()) })),
  /** What fak noticed in the work, for a person to look at. */
  notices: z.array(z.string()),
  /** The reason that the reviewer gave in its latest reply. */
  review: z.string().nullable(),
  remarks: z.array(Remark).optional(),
  findings: z.array(Finding.extend({ assignment: z.string() })),
  /** The lead's summary of the findings, or that of the one worker who had the whole task. */
  summary: z.string().nullable(),
  result: Result.nullable(),
  /** Set once a branch holds this result. */
  landed: Landed.nullable(),
  pull_request: PullRequest.optional(),
  /** How the latest `land` of this result ended. */
  landing: Landing.optional(),
  rivals: z.array(RivalStatus).optional(),
  /** Once the rivals have ended: why this is the status of that one, and the reviewer's reason if it decided. */
  choice: z.object({ why: z.string(), review: z.string().nullable(), tests: Choice.shape.tests }).optional(),
  /** One line that describes the result, in the style of the repository's commits. */
  title: z.string().optional(),
  budget: z.object({
    max_tokens: z.number(),
    ...tokens,
    overshoot_tokens: z.number(),
    metering: z.enum(['exact', 'estimated', 'none']),
  }),
  roles: z.array(z.object({ role_id: z.string(), models: z.array(z.string()), ...tokens })),
  timeline: z.array(Span),
  /** With `--queue`: which worker did what. */
  machines: z.array(MachineWork).optional(),
  guard: z.object({
    forwarded: z.number(),
    refused: z.number(),
    denied: z.number(),
    audit: z.enum(['intact', 'broken', 'none']),
    audit_path: z.string().nullable(),
  }),
  /** False after `--no-sandbox`. */
  sandbox: z.boolean(),
  warnings: z.array(Warning),
  supervisor_pid: z.number().nullable(),
  journal_path: z.string().nullable(),
});
export type Status = z.infer<typeof Status>;

/** What one role, or the whole run, has spent. */
export type Tokens = Omit<Status['roles'][number], 'role_id' | 'models'>;

/** As `--json` prints it, with the next step as a command line. */
export const PrintedStatus = Status.extend({ outcome: Outcome.extend({ next: z.string() }) });
