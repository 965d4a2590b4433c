import * as z from 'zod';
import * as field from '../support/field.ts';
import { NextStep } from '../support/next-step.ts';
import { StopCause } from '../support/stop.ts';
import { CheckReport } from '../verify/records.ts';

export const Landed = z.object({
  onto: field.text('The branch that the work is for.'),
  commit: field.text("The work's newest commit, as it was put on top of that branch."),
});
export type Landed = z.infer<typeof Landed>;

export const PullRequest = Landed.extend({
  url: field.text('Its address.'),
  branch: field.text('The branch that was pushed.'),
}).describe('The pull request that `land --pr` opened.');
export type PullRequest = z.infer<typeof PullRequest>;

/** How one try to land a result ended. */
export const Landing = z.object({
  state: z
    .enum(['landed', 'refuted', 'unverified', 'blocked', 'failed'])
    .describe(
      'refuted and unverified are the verdict on the work as the branch would hold it. blocked work starts from other work that has not landed. failed says nothing of the work, as when your changes are in the way.',
    ),
  reason: field.text('Why, in a sentence.'),
  next: NextStep,
  onto: field.text('The branch.').optional(),
  tip: field.text("The branch's commit at the time.").optional(),
  stopped: StopCause.optional(),
  tail: field.text('The short end of the failing output.').optional(),
  checks: z.array(CheckReport).optional().describe('The checks as they ran on the branch. Their base is its tip.'),
  notices: field.texts('What fak noticed in the mending, for a person to look at.').optional(),
  landed: Landed.optional().describe('Where the work landed, if the branch was moved.'),
  pull_request: PullRequest.optional(),
});
export type Landing = z.infer<typeof Landing>;
