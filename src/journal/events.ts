import * as z from 'zod';
import { GUARD_EVENTS } from '../gateway/events.ts';
import { CheckRun } from '../jobs/job.ts';
import { Assignment, Backend } from '../plan/assignment.ts';
import { Settings } from '../plan/settings.ts';
import { ProcessId } from '../process/identity.ts';
import { StopCause } from '../support/stop.ts';
import { Warning } from '../support/warning.ts';
import { Withheld } from '../support/withheld.ts';
import { CheckReport, Finding, Proof, Rejection, RejectionReason, WaivableReason } from '../verify/records.ts';
import { Change } from '../workspace/git/change.ts';
import { CommitStyle } from '../workspace/result/commit-style.ts';
import { Result } from '../workspace/result/publish.ts';
import { Membership } from './group.ts';
import { Landing } from './landing-records.ts';
import { JobTaken } from './machines.ts';
import { FIRST_JOURNAL_SCHEMA } from './migrate.ts';
import { AttemptCause, Claim, Outcome, Phase } from './records.ts';
import { Choice } from './rivals.ts';

export const JOURNAL_SCHEMA = 'fak-journal/2';

/** Who wrote an assignment decides whether its lease may grow and whether its checks are proof. */
export const Author = z.enum(['user', 'lead']);
export type Author = z.infer<typeof Author>;

/** What a list of many runs shows of one, so that it needs only each journal's last line. */
export const RunSummary = z.object({
  task: z.string(),
  launched_at: z.string(),
  wall_ms: z.number(),
  counted_tokens: z.number(),
  cached_input_tokens: z.number(),
  attempts: z.array(
    z.object({
      assignment: z.string(),
      model: z.string(),
      cause: AttemptCause,
      claimed_done: z.boolean(),
      /** A rejection reason, `accepted`, or `open` for an attempt that was never judged to the end. */
      ending: z.string(),
    }),
  ),
  /** The reason of each assignment that stayed rejected. */
  rejections: z.array(z.string()),
  /** For a contest: its rivals' runs and, once it has finished, the one that has its work. */
  rivals: z.array(z.string()).optional(),
  standing: z.string().optional(),
});
export type RunSummary = z.infer<typeof RunSummary>;

const AuditPin = z.object({ rows: z.number(), hash: z.string() });
/** The directory in which a supervisor keeps the assignments' workspaces. */
const WorkspacesPath = z.string().optional();
const ids = z.array(z.string());
/** Attempts are numbered from 1 within their assignment. */
const ofAttempt = { assignment: z.string(), attempt: z.number() };
const attemptsByAssignment = z.record(z.string(), z.number());
/** The commit of one of the run's results, and the commit that it is to go on top of. */
const ofResultOnTip = { result: z.string(), tip: z.string() };
const AttemptRejection = Rejection.extend(ofAttempt);
const event = <Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape> => z.object({ type: z.literal(type), ...shape });

export const RunEvent = z.discriminatedUnion('type', [
  event('launched', {
    schema: z.enum([JOURNAL_SCHEMA, FIRST_JOURNAL_SCHEMA]),
    run_id: z.string(),
    session_id: z.string(),
    worktree: z.string(),
    group: Membership.optional(),
    /** For a contest: the ids of its rivals' runs. */
    rivals: ids.optional(),
    plan: z.object({ requested_profile: z.string(), resolved_profile: z.string(), work_class: z.string() }),
    task: z.object({ id: z.string(), text: z.string(), assignments: z.array(Assignment).optional() }),
    base: z.object({ commit: z.string(), tree: z.string(), uncommitted: z.boolean() }),
    /** The branch that it started on. Unset for a detached `HEAD`. */
    branch: z.string().optional(),
    /** `Name <address>`, for the run's commits. */
    author: z.string(),
    commit_style: CommitStyle.optional(),
    /** False for an arm of a benchmark. */
    publishes: z.boolean(),
    supervisor: ProcessId,
    workspaces: WorkspacesPath,
    settings: Settings,
  }),
  event('resumed', {
    supervisor: ProcessId,
    workspaces: WorkspacesPath,
    settings: Settings,
    /** Work that was rejected for one of these reasons is judged again. */
    reconsider: z.array(RejectionReason),
  }),
  event('warned', Warning.shape),
  event('entered', { phase: Phase, note: z.string().optional() }),
  /** They start from the work of those in `follows` that stands, and are not blocked by those that were rejected. */
  event('assigned', {
    author: Author,
    assignments: z.array(Assignment),
    follows: ids,
    /** The end of the output that made it necessary. */
    failure: z.string().optional(),
    follow_up: z
      .object({
        /** The id of the message that asks for it. */
        message: z.string(),
        /** The assignment whose thread it goes on in. */
        thread_of: z.string().optional(),
        /** After a run that only read, the message may ask for changes or for more findings. */
        changes_optional: z.boolean(),
      })
      .optional(),
    /** The lead kept the task whole, and goes on as its worker in this conversation. */
    thread: z.string().optional(),
  }),
  /** `follows` names the siblings that hold some of these paths, and so go first. */
  event('lease_grown', { ...ofAttempt, paths: ids, follows: ids }),
  /** Without `assignment` it is for the whole run, and `to` names those that had work open or a question. */
  event('messaged', {
    id: z.string().optional(),
    assignment: z.string().optional(),
    text: z.string(),
    to: ids.optional(),
  }),
  /** It reached the model in the middle of a turn. One that came before the turn is in its brief. */
  event('message_read', { ...ofAttempt, message: z.string() }),
  /** Also written, with the same number, when a stopped attempt goes on. */
  event('attempt_started', {
    ...ofAttempt,
    cause: AttemptCause,
    role: z.string(),
    backend: Backend,
    start: z.string(),
    /** The attempt of each assignment that it comes directly after. */
    parents: attemptsByAssignment,
  }),
  event('job_taken', JobTaken.shape),
  event('thread_opened', { ...ofAttempt, thread: z.string() }),
  event('turn_ended', { ...ofAttempt, claim: Claim.optional(), failure: Rejection.optional() }),
  event('effect_pinned', {
    ...ofAttempt,
    ref: z.string(),
    commit: z.string(),
    /** The commit's date, in seconds. */
    date: z.number(),
    message: z.string().optional(),
    changes: z.array(Change),
  }),
  /** The attempt was read back, and its findings were compared with the files that they cite. */
  event('read_back', {
    ...ofAttempt,
    findings: z.array(Finding),
    /** The findings whose quotes are not where they say. */
    unsound: z.array(Finding),
    read: ids,
    rejection: Rejection.optional(),
  }),
  /** The user overruled a rejection. `follows` and `parents` put the work after the siblings that hold its new paths. */
  event('waived', {
    ...ofAttempt,
    reason: WaivableReason,
    detail: z.string(),
    paths: ids,
    follows: ids,
    parents: attemptsByAssignment,
  }),
  /** Its own checks pass, so what comes after it may start. */
  event('cleared', ofAttempt),
  event('checked', {
    tree: z.string(),
    command: z.string(),
    ...CheckRun.pick({ state: true, log_path: true, tail: true, reused: true }).shape,
    /** Unless it is the check's first, plain run on that tree. */
    purpose: z.enum(['repeat', 'some_tests', 'held_out']).optional(),
  }),
  /** The tests that stand in for checks when none was given. A later list replaces it. */
  event('checks_found', { commands: ids }),
  /** What the checks showed of the work that stood at the time. */
  event('judged', { checks: z.array(CheckReport) }),
  /** With `early`, by checks that ran before the whole was there. */
  event('rejected', { rejections: z.array(AttemptRejection), early: z.boolean().optional() }),
  /** The whole did not bear out an early rejection, so this attempt stands and the later ones are undone. */
  event('reinstated', { ...ofAttempt, rejection: Rejection.optional() }),
  /** Of the assignments that were shown, those in neither list have no review. */
  event('reviewed', {
    shown: attemptsByAssignment,
    accepted: ids,
    rejections: z.array(AttemptRejection),
    reason: z.string(),
    remarks: z.array(z.string()).optional(),
    /** One line for all that it was shown. */
    title: z.string().optional(),
  }),
  /** The lead's or the reviewer's final message, kept under a digest of the question so that it is asked once. */
  event('answered', { question: z.string(), message: z.string(), thread: z.string().optional() }),
  event('asked', { role: z.string() }),
  event('summarised', { summary: z.string().optional() }),
  event('chosen', Choice.shape),
  event('finished', {
    outcome: Outcome,
    result: Result.nullable(),
    proofs: z.record(z.string(), Proof),
    checks: z.array(CheckReport),
    notices: z.array(z.string()).default([]),
    /** Every `fixed` and `proving` test. The lists in `checks` may be cut. */
    proof_tests: z.array(z.object({ command: z.string(), tests: ids })).optional(),
    audit: AuditPin.optional(),
    summary: RunSummary,
  }),
  event('stopped', {
    cause: StopCause,
    detail: z.string(),
    tail: z.string().optional(),
    withheld: z.array(Withheld).optional(),
    /** The least that the cap has to be for the next step, if that is known. */
    least_cap: z.number().optional(),
    /** The cap of the run's group, if that is what stopped it, and not its own share. */
    group_cap: z.number().optional(),
    audit: AuditPin.optional(),
    summary: RunSummary,
  }),
  /** A supervisor takes a finished run to a branch's tip. It ends with `tip_judged` or `stopped`, and the verdict stays. */
  event('tip_opened', {
    supervisor: ProcessId,
    workspaces: WorkspacesPath,
    settings: Settings,
    onto: z.string(),
    pr: z.boolean().optional(),
    force: z.boolean().optional(),
    tip: z.object({ commit: z.string(), tree: z.string() }),
  }),
  event('tip_judged', { audit: AuditPin.optional(), summary: RunSummary }),
  /** The commits from `from` to `to` do not fit the tip. `changes` are theirs on the tip, with any conflict markers. */
  event('mending_assigned', {
    ...ofResultOnTip,
    from: z.string(),
    to: z.string(),
    changes: z.array(Change),
    conflicts: ids,
    spec: Assignment,
    failure: z.string().optional(),
  }),
  /** `commit` holds the result on the tip, and has passed the checks and the review there. */
  event('mended', { ...ofResultOnTip, commit: z.string(), proof: Proof.optional(), notices: z.array(z.string()) }),
  /** The result has landed if a branch holds `commit`. It is written before any can. */
  event('landing_prepared', {
    ...ofResultOnTip,
    onto: z.string(),
    commit: z.string(),
    pushed_to: z.string().optional(),
  }),
  event('landing_ended', { ...Landing.shape, result: z.string() }),
  ...GUARD_EVENTS,
]);
export type RunEvent = z.infer<typeof RunEvent>;

/** An event with the time at which it was written, in milliseconds. */
export type Entry<Type extends RunEvent['type'] = RunEvent['type']> = Extract<RunEvent, { type: Type }> & {
  at: number;
};
