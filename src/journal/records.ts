import * as z from 'zod';

export const Verdict = z.enum(['verified', 'partial', 'refuted', 'unverified']);
export type Verdict = z.infer<typeof Verdict>;

export const StopCause = z.enum([
  'token_cap',
  'deadline',
  'quota',
  'auth',
  'provider',
  'environment',
  'cancelled',
  'crashed',
]);
export type StopCause = z.infer<typeof StopCause>;

export const Phase = z.enum(['preparing', 'splitting', 'leasing', 'working', 'checking', 'reviewing', 'merging']);
export type Phase = z.infer<typeof Phase>;

/** In the order in which they apply. */
export const RejectionReason = z.enum([
  'agent_failed',
  'blocked',
  'no_effect',
  'outside_lease',
  'too_large',
  'missing_artifact',
  'check_failed',
  'checks_edited',
  'conflict',
  'bad_citation',
  'review_rejected',
]);
export type RejectionReason = z.infer<typeof RejectionReason>;

export const Rejection = z.object({
  assignment: z.string(),
  reason: RejectionReason,
  detail: z.string(),
  /** The short end of the failing output. */
  tail: z.string().optional(),
  /** A repair round would be of no use. */
  final: z.boolean().optional(),
});
export type Rejection = z.infer<typeof Rejection>;

export const CheckState = z.enum(['passed', 'failed', 'error', 'flaky']);
export type CheckState = z.infer<typeof CheckState>;

export const Proof = z.enum(['check', 'review']);
export type Proof = z.infer<typeof Proof>;

export const Finding = z.object({ claim: z.string(), path: z.string(), line: z.number(), quote: z.string() });
export type Finding = z.infer<typeof Finding>;

/** What a worker says of its work. */
export const Claim = z.object({
  status: z.enum(['done', 'blocked']),
  summary: z.string(),
  files: z.array(z.string()),
  findings: z.array(Finding),
});
export type Claim = z.infer<typeof Claim>;

/** A file of a git tree, as `<mode> <object id>`. */
const Entry = z.string();

export const Change = z.object({ path: z.string(), before: Entry.optional(), after: Entry.optional() });
export type Change = z.infer<typeof Change>;

export const Warning = z.object({ code: z.string(), message: z.string() });
export type Warning = z.infer<typeof Warning>;

export const Result = z.object({ ref: z.string(), commit: z.string(), base: z.string() });
export type Result = z.infer<typeof Result>;

/** Why a worker was given a turn. `restart` follows a change in the work that it comes after. */
export const AttemptCause = z.enum(['first', 'repair', 'restart', 'message']);
export type AttemptCause = z.infer<typeof AttemptCause>;

export const CheckReport = z.object({
  command: z.string(),
  /** Null for a check of the whole run or of the project. */
  assignment: z.string().nullable(),
  source: z.enum(['task', 'project', 'lead']),
  /** Null until it has run. */
  base: CheckState.nullable(),
  result: CheckState.nullable(),
  log_path: z.string().nullable(),
  /** The short end of its output, unless it passed. */
  tail: z.string().optional(),
});
export type CheckReport = z.infer<typeof CheckReport>;

const Stage = z.enum(['passed', 'failed', 'not_observed']);

export const Outcome = z.object({
  verdict: Verdict,
  reason: z.string(),
  next: z.string(),
  effect_readback: Stage,
  independent_witness: Stage,
  reconciliation: Stage,
});
export type Outcome = z.infer<typeof Outcome>;
