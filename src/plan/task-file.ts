import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { usageError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { ASSIGNMENT_ID, graphFault, overlapFault } from './assignment-rules.ts';
import { parseDocument, readText } from './document/read.ts';
import {
  agentFields,
  commands,
  editorFields,
  limitFields,
  readWith,
  setupField,
  tokenCount,
  toLayer,
} from './fields.ts';
import type { Layer } from './layers.ts';
import { normalisePath } from './paths.ts';
import { repositoryRoot } from './settings-files.ts';
import { userOnlyAdvice } from './settings-formats.ts';
import { type Task, WorkClass } from './task.ts';
import { typographyInName } from './typography.ts';

const TASK_SCHEMA = 'fak-orchestration-task/1';

/** A path that exists is taken as it is, however odd its name. */
function parsePath(typed: string): string {
  const path = normalisePath(typed);
  const isWrapped = /^[ "'`]|[ "`]$/.test(typed);
  const problem = typographyInName(typed) ?? (isWrapped && 'a space or a quote at its start or end; remove it');
  if (!problem || existsSync(join(repositoryRoot() ?? '.', path))) return path;
  throw usageError(`the path "${oneLine(typed, 80)}" holds ${problem}`);
}

const distinct = (list: z.ZodType<string[]>): z.ZodType<string[]> =>
  list.transform((items) => [...new Set(items)]).default(() => []);
const paths = z.array(readWith(parsePath));
const editsChecks = z
  .boolean()
  .optional()
  .describe('Allows the work to rewrite or remove tests, even those that fail on the base.');

const WrittenAssignment = z.strictObject({
  id: z.string().meta({
    description: 'A short name, unique in this task whatever the case. reconcile and follow-up-N are reserved.',
    pattern: ASSIGNMENT_ID.source,
  }),
  text: z.string().regex(/\S/, 'must say what to do').describe('What to do.'),
  write: distinct(paths).describe(
    'Files or directories that it may change, from the root of the repository: "." is everything, and there are no globs. Without any, it only reads and reports findings.',
  ),
  artifacts: distinct(paths).describe('Paths that must exist afterwards.'),
  checks: distinct(commands).describe('Commands that must pass on its work.'),
  after: distinct(z.array(z.string())).describe(
    'Ids of the assignments whose accepted work it starts from. Two may write the same path only if one comes after the other.',
  ),
  edits_checks: editsChecks,
  backend: agentFields.backend,
  model: agentFields.model,
  max_tokens: tokenCount(1).optional().describe("The most that it may take from the run's tokens."),
  effort: agentFields.effort,
});

export const TaskFile = z
  .strictObject({
    ...editorFields,
    schema: z.literal(TASK_SCHEMA),
    id: z.string().min(1, 'must not be empty').describe("The task's name."),
    text: z.string().default('').describe('What to do. Without assignments, the lead splits this.'),
    checks: commands.optional().describe('Commands that must pass on the result. --check adds to them.'),
    assignments: z
      .array(WrittenAssignment)
      .superRefine(
        (assignments, context) => {
          const fault = graphFault(assignments) ?? overlapFault(assignments);
          if (fault) context.addIssue({ code: 'custom', ...fault });
        },
        { when: ({ issues }) => issues.length === 0 },
      )
      .optional()
      .describe('The parts of the task. A launch needs these or a text.'),
    work_class: z
      .enum([...WorkClass.options, ''])
      .optional()
      .describe('Picks the preset limits under --profile auto.'),
    attended: z.boolean().optional().describe('Whether a person is watching. It is only recorded in the plan.'),
    engine_ref: z.string().optional().describe('A name for what runs the task. It is only recorded in the plan.'),
    edits_checks: editsChecks,
    read_only: z.boolean().optional().describe('Allows only assignments that change nothing.'),
    setup: setupField,
    model: agentFields.model,
    effort: agentFields.effort,
    ...limitFields,
    // The resolver refuses budgets below 1, after a flag has had its chance to replace them.
    max_tokens: tokenCount()
      .optional()
      .describe(limitFields.max_tokens.description ?? ''),
    max_workers: z
      .int()
      .optional()
      .describe(limitFields.max_workers.description ?? ''),
  })
  .meta({
    title: 'fak task',
    description: 'A task for `fak run --task`, as JSON or YAML. A flag wins over the key of the same name.',
  });

/** `content` is the file's, where that has been read already. */
export async function readTaskFile(path: string, content?: string): Promise<{ task: Task; layer: Layer }> {
  const file = await parseDocument(path, content ?? (await readText(path)), TaskFile, userOnlyAdvice);
  const { schema: _version, id, text, work_class, attended, engine_ref, assignments, checks, ...settings } = file;
  const { max_workers, max_tokens } = settings;
  return {
    task: { id, text, work_class: work_class || 'default', attended, max_workers, max_tokens, engine_ref, assignments },
    layer: { ...toLayer(settings), task_checks: checks },
  };
}

/** YAML that `readTaskFile` reads back as this task and these checks. */
export async function formatTaskFile(task: Task, checks: readonly string[]): Promise<string> {
  const { stringify } = await import('yaml');
  const { id, text, work_class, assignments, ...rest } = task;
  const file = {
    schema: TASK_SCHEMA,
    id,
    text: text || undefined,
    work_class: work_class === 'default' ? undefined : work_class,
    ...rest,
    checks,
    assignments,
  };
  const withoutEmptyLists = (_key: unknown, value: unknown) =>
    Array.isArray(value) && value.length === 0 ? undefined : value;
  return stringify(file, withoutEmptyLists, { lineWidth: 0, aliasDuplicateObjects: false });
}
