import * as z from 'zod';
import { Assignment } from './assignment.ts';
import { WorkClass } from './task.ts';

export const Profile = z.enum(['off', 'auto', 'ultracode']);
export type Profile = z.infer<typeof Profile>;

const Degradation = z.object({
  capability: z.string(),
  required: z.literal('native'),
  available: z.literal('unsupported'),
  reason: z.string(),
});

/** Keys are in the order in which they are printed. */
export const Plan = z.object({
  schema: z.literal('fak-orchestration-plan/1'),
  requested: z.object({
    name: Profile,
    strict: z.boolean().optional(),
    max_workers: z.number().optional(),
    max_tokens: z.number().optional(),
    attended: z.boolean().optional(),
  }),
  resolved: z.object({
    schema: z.literal('fak-orchestration-plan/1'),
    profile: Profile.exclude(['auto']),
    task_id: z.string(),
    work_class: WorkClass,
    roles: z.array(z.object({ id: z.string(), purpose: z.string(), task_id: z.string() })),
    dag: z.array(z.object({ from: z.string(), to: z.string() })).nullable(),
    budget: z.object({ max_workers: z.number(), max_tokens: z.number() }),
    leases: z.object({ scheduler: z.string(), required: z.boolean() }),
    witness: z.object({ independent: z.boolean(), effect_readback: z.boolean() }),
    reconcile: z.object({ required: z.boolean(), strategy: z.string() }),
    interaction: z.object({ attended: z.boolean(), task_messaging: z.boolean(), cancellation: z.boolean() }),
    engine_ref: z.string(),
    sol_route: z.object({
      mode: z.enum(['standard', 'max', 'ultra', 'pro']),
      model: z.string(),
      reasoning_effort: z.enum(['medium', 'high', 'xhigh']),
      reasoning_mode: z.literal('pro').optional(),
      multi_agent: z.boolean(),
      consult_only: z.boolean().optional(),
      decision: z.string(),
    }),
    degradations: z.array(Degradation),
    explanation: z.array(z.string()),
    solo: z.boolean().optional(),
    best_of: z.number().optional(),
    read_only: z.boolean().optional(),
    checks: z.array(z.string()).optional(),
    assignments: z.array(Assignment).optional(),
  }),
  overrides: z.array(
    z.object({ field: z.string(), source: z.string(), value: z.union([z.string(), z.number(), z.boolean()]) }),
  ),
  degradations: z.array(Degradation),
});
export type Plan = z.infer<typeof Plan>;
