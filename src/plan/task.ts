import * as z from 'zod';
import { Assignment } from './assignment.ts';

export const WorkClass = z.enum(['default', 'grind', 'rigor']);
export type WorkClass = z.infer<typeof WorkClass>;

/** What is to be done. Without `assignments`, the lead draws them from `text`. */
export const Task = z.object({
  id: z.string(),
  /** Empty when a task file gives none. */
  text: z.string(),
  work_class: WorkClass,
  attended: z.boolean().optional(),
  max_workers: z.number().optional(),
  max_tokens: z.number().optional(),
  engine_ref: z.string().optional(),
  assignments: z.array(Assignment).optional(),
});
export type Task = z.infer<typeof Task>;
