import * as z from 'zod';
import { Backend, EffortChoice } from './assignment.ts';

/** Money for a million tokens. */
const Price = z.object({ input: z.number(), cached_input: z.number(), output: z.number() });

export const NamedAgent = z.object({ backend: Backend, model: z.string().optional() });
export type NamedAgent = z.infer<typeof NamedAgent>;

/** What a run goes by, after flags, task file, `fak.yaml`, the user's config and the defaults have been merged. */
export const Settings = z.object({
  /** The user's checks of the whole run. */
  task_checks: z.array(z.string()),
  project_checks: z.array(z.string()),
  edits_checks: z.boolean(),
  allow_failing: z.boolean().optional(),
  require_proof: z.enum(['check', 'tests']).optional(),
  /** Absolute path of a directory of files for the last checks alone. */
  holdout: z.string().optional(),
  /** Absolute paths of the files that every agent is given. */
  attach: z.array(z.string()).optional(),
  /** A wave's source, from the repository's root. What an agent changes in it is dropped. */
  backlog_file: z.string().optional(),
  read_only: z.boolean(),
  solo: z.boolean(),
  /** How many agents each get the whole task. Unset for one. */
  best_of: z.number().optional(),
  /** Their agents, which take turns. Without any, all are the run's own. */
  rivals: z.array(NamedAgent).optional(),
  first: z.boolean().optional(),
  base: z.string().optional(),
  branch: z.string().optional(),

  /** Unset until the launch picks an installed agent. */
  backend: Backend.optional(),
  model: z.string().optional(),
  effort: EffortChoice.optional(),
  /** In one rival's own run: its agent, where that is not the one that reviews. */
  worker: NamedAgent.optional(),
  agent_command: z.string().optional(),
  reviewer: z.object({ backend: Backend.exclude(['command']), model: z.string().optional() }).optional(),
  review: z.boolean(),
  upstream: z.string().optional(),
  /** Absolute path of a tool-call policy file. */
  policy: z.string().optional(),

  max_tokens: z.number(),
  /** The lead is one of them. */
  max_workers: z.number(),
  max_wall_ms: z.number(),
  max_repairs: z.number(),
  check_timeout_ms: z.number(),
  check_concurrency: z.number().optional(),
  wait_for_quota: z.boolean(),

  setup: z.string().optional(),
  env: z.array(z.string()),
  /** Variables, files and ports that are kept out on purpose, even if tests want them. */
  withhold: z.array(z.string()).default([]),
  allow_ports: z.array(z.number()),
  /** Absolute paths. */
  allow_read: z.array(z.string()).optional(),
  network: z.enum(['none', 'setup', 'all']),
  sandbox: z.boolean(),

  /** The address of the Redis through which other machines do the jobs, without its password. */
  queue: z.string().optional(),

  /** By model name. */
  prices: z.record(z.string(), Price).optional(),
});
export type Settings = z.infer<typeof Settings>;
