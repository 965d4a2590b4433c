import * as z from 'zod';

export const Backend = z.enum(['codex', 'claude', 'command']);
export type Backend = z.infer<typeof Backend>;

export const Effort = z.enum(['low', 'medium', 'high', 'xhigh', 'max', 'ultracode']);
export type Effort = z.infer<typeof Effort>;

export const EffortChoice = z.enum([...Effort.options, 'auto']);
export type EffortChoice = z.infer<typeof EffortChoice>;

/** One part of the task, normalised: paths are clean and relative to the repository's root, and `.` is everything. */
export const Assignment = z.object({
  id: z.string(),
  text: z.string(),
  write: z.array(z.string()),
  artifacts: z.array(z.string()),
  checks: z.array(z.string()),
  after: z.array(z.string()),
  edits_checks: z.boolean().optional(),
  backend: Backend.optional(),
  model: z.string().optional(),
  max_tokens: z.number().optional(),
  effort: EffortChoice.optional(),
});
export type Assignment = z.infer<typeof Assignment>;
