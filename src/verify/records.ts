import * as z from 'zod';

export const Verdict = z.enum(['verified', 'partial', 'refuted', 'unverified']);
export type Verdict = z.infer<typeof Verdict>;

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
