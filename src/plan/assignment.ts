import * as z from 'zod';
import * as field from '../support/field.ts';

export const Backend = z.enum(['codex', 'claude', 'command']);
export type Backend = z.infer<typeof Backend>;

export const Effort = z.enum(['low', 'medium', 'high', 'xhigh', 'max', 'ultracode']);
export type Effort = z.infer<typeof Effort>;

export const EffortChoice = z.enum([...Effort.options, 'auto']);
export type EffortChoice = z.infer<typeof EffortChoice>;

/** One part of the task, normalised: paths are clean and relative to the repository's root, and `.` is everything. */
export const Assignment = z.object({
  id: field.text('A short name, unique in the run.'),
  text: field.text('What to do.'),
  write: field.texts('The files and directories that it may change. "." is everything. Without any, it only reads.'),
  artifacts: field.texts('Paths that must exist afterwards.'),
  checks: field.texts('Commands that must pass on its work.'),
  after: field.texts('The assignments whose accepted work it starts from.'),
  edits_checks: field.flag('It may rewrite or remove tests.').optional(),
  backend: Backend.optional().describe("Its agent, if that is not the run's."),
  model: field.text("Its model, if that is not the run's.").optional(),
  max_tokens: field.number("The most that it may take from the run's tokens.").optional(),
  effort: EffortChoice.optional().describe("Its effort, if that is not the run's."),
});
export type Assignment = z.infer<typeof Assignment>;
