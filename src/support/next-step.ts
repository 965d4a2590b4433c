import * as z from 'zod';
import * as field from './field.ts';

export const StepOptions = z
  .record(z.string(), z.union([z.string(), z.array(z.string()), z.literal(true)]))
  .describe('The flags to give, by name.');
export type StepOptions = z.infer<typeof StepOptions>;

const home = field.text('Where the run is stored, if you chose that with --home.').optional();

/** What the user should do now. Each front end puts it in its own words: a command line, a button or a tool call. */
export const NextStep = z
  .discriminatedUnion('action', [
    z.object({
      action: z
        .enum(['resume', 'accept', 'wait', 'cancel', 'diff', 'apply', 'land', 'report', 'logs'])
        .describe("One of fak's commands."),
      run: field.text('The id of the run or wave.'),
      home,
      options: StepOptions.optional(),
    }),
    z.object({
      action: z
        .literal('answer')
        .describe('Answer a question with `fak message`, since a run cannot be resumed while its wave is going.'),
      item_run: field.text('The id of the run that asks.'),
      home,
      text: field.text('An answer, for you to replace.'),
    }),
    z.object({
      action: z.enum(['list', 'start_run', 'review_working_tree']).describe('A step that is about no one run.'),
    }),
    z.object({ action: z.literal('verify'), ref: field.text('The change to judge.').optional(), options: StepOptions }),
    z.object({ action: z.literal('shell'), command: field.text('A command line to type.') }),
    z.object({ action: z.literal('merge'), branch: field.text('The branch to merge with git.') }),
    z.object({
      action: z.literal('compare'),
      commit: field.text('The commit to compare from.'),
      ref: field.text('The ref or commit to compare it with.'),
    }),
  ])
  .describe('What to do now.');
export type NextStep = z.infer<typeof NextStep>;
export type RunStep = Extract<NextStep, { run: string }>;
