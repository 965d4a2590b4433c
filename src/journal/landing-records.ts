import * as z from 'zod';
import { NextStep } from '../support/next-step.ts';
import { StopCause } from '../support/stop.ts';
import { CheckReport } from '../verify/records.ts';

/** The branch that took the work, and the work's newest commit on it. */
export const Landed = z.object({ onto: z.string(), commit: z.string() });
export type Landed = z.infer<typeof Landed>;

/** `branch` is the one that was pushed. */
export const PullRequest = Landed.extend({ url: z.string(), branch: z.string() });
export type PullRequest = z.infer<typeof PullRequest>;

/** How one try to land a result ended. */
export const Landing = z.object({
  /**
   * `refuted` and `unverified` are the verdict on the work as the branch would hold it. `blocked` work starts from
   * other work that has not landed. `failed` says nothing of the work, as when the user's changes are in the way.
   */
  state: z.enum(['landed', 'refuted', 'unverified', 'blocked', 'failed']),
  reason: z.string(),
  next: NextStep,
  /** The branch and its commit at the time. */
  onto: z.string().optional(),
  tip: z.string().optional(),
  stopped: StopCause.optional(),
  /** The short end of the failing output. */
  tail: z.string().optional(),
  /** As they ran on the branch. Their `base` is its tip. */
  checks: z.array(CheckReport).optional(),
  notices: z.array(z.string()).optional(),
  landed: Landed.optional(),
  pull_request: PullRequest.optional(),
});
export type Landing = z.infer<typeof Landing>;
