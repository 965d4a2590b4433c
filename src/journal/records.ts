import * as z from 'zod';
import { NextStep } from '../support/next-step.ts';
import { Finding, Proof, Verdict } from '../verify/records.ts';

export const Phase = z.enum([
  'preparing',
  'splitting',
  'leasing',
  'working',
  'checking',
  'reviewing',
  'merging',
  'comparing',
]);
export type Phase = z.infer<typeof Phase>;

/** What a worker says of its work. */
export const Claim = z.object({
  status: z.enum(['done', 'blocked']),
  summary: z.string(),
  files: z.array(z.string()),
  findings: z.array(Finding),
  /** The commit message that it proposes for all its changes. */
  commit: z.string().optional(),
  /** What it noticed outside its assignment. */
  remarks: z.array(z.string()).optional(),
});
export type Claim = z.infer<typeof Claim>;

/** Why a worker was given a turn. `restart` follows a change in the work that it comes after. */
export const AttemptCause = z.enum(['first', 'repair', 'restart', 'message']);
export type AttemptCause = z.infer<typeof AttemptCause>;

const StepResult = z.enum(['passed', 'failed', 'not_observed']);

export const Outcome = z.object({
  verdict: Verdict,
  /** The weakest among the accepted assignments. Null unless the result is sound. */
  proof: Proof.nullable(),
  reason: z.string(),
  next: NextStep,
  effect_readback: StepResult,
  independent_witness: StepResult,
  reconciliation: StepResult,
});
export type Outcome = z.infer<typeof Outcome>;
