import * as z from 'zod';
import { MachineWork } from '../../journal/machines.ts';
import { NextStep } from '../../support/next-step.ts';
import { Warning } from '../../support/warning.ts';
import { CheckReport, Proof, Verdict } from '../../verify/records.ts';

export const VERIFICATION_SCHEMA = 'fak-verification/1';

const Outcome = z.object({
  verdict: Verdict.exclude(['partial']),
  /** Null unless it is verified. */
  proof: Proof.nullable(),
  reason: z.string(),
  /** Nothing broke, and all that is missing is proof. */
  unproved: z.boolean(),
  /** The way to get further, where there is one. */
  next: NextStep.nullable(),
});

/** What was found of a change that anyone made. */
export const Verification = z.object({
  schema: z.literal(VERIFICATION_SCHEMA),
  outcome: Outcome,
  base: z.object({ name: z.string(), commit: z.string() }),
  /** `ref` is null for the working tree. */
  change: z.object({ ref: z.string().nullable(), commit: z.string(), files: z.array(z.string()) }),
  checks: z.array(CheckReport),
  notices: z.array(z.string()),
  /** The reviewer's reason, and what it cost. */
  review: z.object({ reason: z.string(), remarks: z.array(z.string()), counted_tokens: z.number() }).nullable(),
  warnings: z.array(Warning),
  sandbox: z.boolean(),
  /** With `--queue`: which worker did what. */
  machines: z.array(MachineWork).optional(),
  elapsed_ms: z.number(),
});
export type Verification = z.infer<typeof Verification>;

/** As `--json` prints it, with the next step as a command line. */
export const PrintedVerification = Verification.extend({ outcome: Outcome.extend({ next: z.string().nullable() }) });
