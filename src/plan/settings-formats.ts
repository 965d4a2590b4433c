import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { readDocument } from './document/read.ts';
import { agentFields, commands, editorFields, limitFields, readWith, setupField, toLayer } from './fields.ts';
import type { Layer } from './layers.ts';
import { MAX_RIVALS } from './rivals.ts';
import { Price, Settings } from './settings.ts';
import { parseCommand, parseName, parseReviewer, parseRival, parseUpstream, parseVariableName } from './values.ts';

const rivalFields = {
  best_of: z
    .int()
    .min(1)
    .max(MAX_RIVALS)
    .optional()
    .describe('How many agents each get the whole task; the best result is kept. In fak.yaml, up to max_workers.'),
  first: z.boolean().optional().describe('With rivals, take the first result that is verified.'),
};

export const ProjectFile = z
  .strictObject({
    ...editorFields,
    checks: commands
      .optional()
      .describe(
        'Commands that must pass on every result, but for tests that failed before. By default, the tests that fak finds.',
      ),
    setup: setupField,
    ...rivalFields,
    ...limitFields,
  })
  .meta({
    title: 'fak.yaml',
    description:
      "A repository's checks and setup. Anyone may have written it, so its max_ limits can only lower the user's.",
  });

export const UserConfig = z
  .strictObject({
    ...editorFields,
    ...agentFields,
    agent_command: readWith(parseCommand).optional().describe('What the command backend runs.'),
    reviewer: readWith(parseReviewer)
      .optional()
      .describe("Who reviews, as BACKEND or BACKEND:MODEL. By default, the run's own agent."),
    ...rivalFields,
    rivals: z.array(readWith(parseRival)).optional().describe("The rivals' agents, each as BACKEND or BACKEND:MODEL."),
    upstream: readWith(parseUpstream)
      .optional()
      .describe("The API base URL of this file's backend, for every role that it has, whatever --backend says."),
    policy: readWith(parseName).optional().describe("A tool-call policy file, from this file's directory."),
    ...limitFields,
    wait_for_quota: z.boolean().optional().describe('Sleep until a spent quota is reset, and go on.'),
    env: z.array(readWith(parseVariableName)).optional().describe('Variables that agents and checks may see.'),
    withhold: z
      .array(readWith(parseName))
      .optional()
      .describe('Variables, files and ports to keep out, even if tests want them.'),
    allow_ports: z.array(z.int().min(1).max(65535)).optional().describe("The host's ports that checks may reach."),
    allow_read: z
      .array(readWith(parseName))
      .optional()
      .describe("Paths that agents and checks may read, from this file's directory."),
    network: Settings.shape.network
      .optional()
      .describe('What may reach the network: none (the default), setup for the setup and installs, or all.'),
    sandbox: z.boolean().optional().describe('False runs commands unconfined.'),
    prices: z
      .record(z.string(), Price)
      .optional()
      .describe('By the name of the model. With them, the status shows what a run cost.'),
  })
  .refine(({ backend, upstream }) => backend || !upstream, {
    path: ['upstream'],
    message: 'an address belongs to one backend; add "backend: codex" or "backend: claude"',
  })
  .meta({ title: 'fak user config', description: "The user's defaults for every repository." });

/** Why a file that anyone may have written cannot hold this key. */
export function userOnlyAdvice(key: string): string | undefined {
  const setting = key
    .replace(/^no_/, '')
    .replace(/^allow_port$/, 'allow_ports')
    .replace(/^rival$/, 'rivals');
  if (['review', 'edits_checks', 'allow_failing', 'require_proof', 'holdout', 'attach'].includes(setting))
    return 'only you can give it, as a flag';
  return Object.hasOwn(UserConfig.shape, setting) ? 'only you can give it, as a flag or in your own config' : undefined;
}

export async function readProjectLayer(path: string): Promise<Layer> {
  const { checks, ...rest } = await readDocument(path, ProjectFile, userOnlyAdvice);
  return { ...toLayer(rest), project_checks: checks };
}

export async function readUserLayer(path: string): Promise<Layer> {
  const config = await readDocument(path, UserConfig);
  const absolute = (name: string): string => resolve(dirname(path), name.replace(/^~(?=\/|$)/, homedir));
  return {
    ...toLayer(config),
    policy: config.policy && absolute(config.policy),
    allow_read: config.allow_read?.map(absolute),
  };
}
