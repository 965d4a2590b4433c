import * as z from 'zod';
import * as field from '../support/field.ts';
import { Backend, EffortChoice } from './assignment.ts';

const price = (tokens: string): z.ZodNumber => field.number(`The price of a million ${tokens}.`).min(0);

export const Price = z.strictObject({
  input: price('input tokens that are not read from the cache'),
  cached_input: price('input tokens that are read from the cache'),
  output: price('output tokens'),
});

export const NamedAgent = z.object({
  backend: Backend.describe('The agent.'),
  model: field.text("Its model, if that is not the agent's own choice.").optional(),
});
export type NamedAgent = z.infer<typeof NamedAgent>;

export const Settings = z
  .object({
    task_checks: field.texts("The user's checks of the whole run. They have to go green."),
    project_checks: field.texts('The checks of fak.yaml. Tests that failed before are excused in them.'),
    edits_checks: field.flag('Work may rewrite or remove tests.'),
    allow_failing: field.flag('Tests that failed before are excused in task checks too.').optional(),
    require_proof: z.enum(['check', 'tests']).optional().describe('The weakest proof that counts.'),
    holdout: field.text('The absolute path of a directory of files for the last checks alone.').optional(),
    attach: field.texts('The absolute paths of the files that every agent is given.').optional(),
    backlog_file: field
      .text("A wave's source, from the repository's root. What an agent changes in it is dropped.")
      .optional(),
    read_only: field.flag('Assignments only read, and report findings.'),
    solo: field.flag('One worker takes the whole task, with no lead.'),
    best_of: field.number('How many agents each get the whole task. Absent for one.').optional(),
    rivals: z
      .array(NamedAgent)
      .optional()
      .describe("The rivals' agents, which take turns. Without any, all are the run's own."),
    first: field.flag('The first rival that is verified ends the others.').optional(),
    base: field.text('The revision to start from, in place of the working tree.').optional(),
    branch: field.text("The name for the result's branch.").optional(),

    backend: Backend.optional().describe('The agent. Absent until the launch picks one that is installed.'),
    model: field.text("The model, if that is not the agent's own choice.").optional(),
    effort: EffortChoice.optional().describe('How hard the models think. With auto, the lead chooses.'),
    worker: NamedAgent.optional().describe(
      "In one rival's own run: its agent, where that is not the one that reviews.",
    ),
    agent_command: field.text('What the command backend runs.').optional(),
    reviewer: NamedAgent.extend({ backend: Backend.exclude(['command']).describe('The agent.') })
      .optional()
      .describe("Who reviews, if not the run's own agent."),
    review: field.flag('A model reviews the work.'),
    upstream: field.text("The API base URL of the run's backend.").optional(),
    config_agent: NamedAgent.extend({ upstream: field.text('Its API base URL.').optional() })
      .optional()
      .describe(
        "The agent of the user's config, where the run's backend is another. It holds for roles of that backend.",
      ),
    policy: field.text('The absolute path of a tool-call policy file.').optional(),

    max_tokens: field.number('The cap on counted tokens, for all sessions of the run together.'),
    max_workers: field.number('How many agents there are, the lead included.'),
    max_wall_ms: field.number('How long one supervisor may take.'),
    max_repairs: field.number('Repair rounds for each assignment.'),
    check_timeout_ms: field.number('How long one check may take.'),
    check_concurrency: field.number('How many checks may run at once. Without it, the machine decides.').optional(),
    wait_for_quota: field.flag('The run sleeps until a spent quota is reset.'),

    setup: field.text('A command that installs what the checks need.').optional(),
    env: field.texts('The variables that agents and checks may see.'),
    withhold: field
      .texts('Variables, files and ports that are kept out on purpose, even if tests want them.')
      .default([]),
    allow_ports: z.array(z.number()).describe("The host's ports that checks may reach."),
    allow_read: field.texts('Absolute paths that agents and checks may read.').optional(),
    network: z
      .enum(['none', 'setup', 'all'])
      .describe('What may reach the network: nothing, only the setup and installs, or every command.'),
    sandbox: field.flag('Commands are confined.'),

    queue: field
      .text('The address of the Redis through which other machines do the jobs, without its password.')
      .optional(),

    prices: z.record(z.string(), Price).optional().describe('By the name of the model.'),
  })
  .describe(
    "What a run goes by, after the flags, the task file, fak.yaml, the user's config and the defaults have been merged.",
  );
export type Settings = z.infer<typeof Settings>;
