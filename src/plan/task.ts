import * as z from 'zod';
import type { Assignment } from './assignment.ts';

export const WorkClass = z.enum(['default', 'grind', 'rigor']);
export type WorkClass = z.infer<typeof WorkClass>;

/** What is to be done. Without `assignments`, the lead makes them from `text`. */
export interface Task {
  id: string;
  /** Empty when a task file gives none. */
  text: string;
  work_class: WorkClass;
  attended?: boolean;
  max_workers?: number;
  max_tokens?: number;
  engine_ref?: string;
  assignments?: Assignment[];
}
