import * as z from 'zod';
import * as field from '../support/field.ts';
import { NextStep } from '../support/next-step.ts';
import { Finding, Proof, Verdict } from '../verify/records.ts';

export const Phase = z
  .enum(['preparing', 'splitting', 'leasing', 'working', 'checking', 'reviewing', 'merging', 'comparing'])
  .describe(
    'The step that a run is at. leasing: it waits for paths that another run holds. merging: the lead sums up the findings. comparing: it chooses among rivals.',
  );
export type Phase = z.infer<typeof Phase>;

export const Claim = z
  .object({
    status: z.enum(['done', 'blocked']).describe('blocked means that it has a question.'),
    summary: field.text('What it did, or its question.'),
    files: field.texts('The files that it says it changed or read.'),
    findings: z.array(Finding).describe('What it found, each with a quote.'),
    commit: field.text('The commit message that it proposes for all its changes.').optional(),
    remarks: field.texts('What it noticed outside its assignment.').optional(),
  })
  .describe('What a worker says of its work. It is no evidence.');
export type Claim = z.infer<typeof Claim>;

export const AttemptCause = z
  .enum(['first', 'repair', 'restart', 'message'])
  .describe('Why a worker was given a turn. restart follows a change in the work that it comes after.');
export type AttemptCause = z.infer<typeof AttemptCause>;

const StepResult = z.enum(['passed', 'failed', 'not_observed']);

export const Outcome = z.object({
  verdict: Verdict,
  proof: Proof.nullable().describe(
    'The weakest among the accepted assignments. Null unless the result is verified or partial.',
  ),
  reason: field.text('The verdict in a sentence.'),
  next: NextStep,
  effect_readback: StepResult.describe('Whether each worker really changed something, and only within its lease.'),
  independent_witness: StepResult.describe('Whether the checks and the review bore the work out.'),
  reconciliation: StepResult.describe('Whether all the accepted work passes its checks together.'),
});
export type Outcome = z.infer<typeof Outcome>;

export const Author = z
  .enum(['user', 'lead'])
  .describe("Who wrote the assignment. A lease of the lead's may grow, and its checks are no proof.");
export type Author = z.infer<typeof Author>;

const AttemptSummary = z.object({
  assignment: field.text("The assignment's id."),
  model: field.text('The model that really ran, or else the backend.'),
  cause: AttemptCause,
  claimed_done: field.flag('The worker said that it was done.'),
  ending: field.text('A reason of rejection, accepted, or open for one that was never judged to the end.'),
});

export const RunSummary = z
  .object({
    task: field.text("The start of the task's text."),
    launched_at: field.text('When the run was launched, in ISO 8601.'),
    wall_ms: field.number('The time under a supervisor.'),
    counted_tokens: field.number('What counts against the cap.'),
    cached_input_tokens: field.number('The input that was read from the cache.'),
    attempts: z.array(AttemptSummary).describe('Every attempt.'),
    rejections: field.texts('The reason of each assignment that stayed rejected.'),
    rivals: field.texts("The ids of its rivals' runs.").optional(),
    standing: field.text('The one of those that has its work, once it has finished.').optional(),
  })
  .describe("What a list of many runs shows of this one, so that it needs only the journal's last line.");
export type RunSummary = z.infer<typeof RunSummary>;
