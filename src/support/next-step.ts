import * as z from 'zod';

/** Values by the name of their flag. */
export const StepOptions = z.record(z.string(), z.union([z.string(), z.array(z.string()), z.literal(true)]));
export type StepOptions = z.infer<typeof StepOptions>;

/** What the user should do now. Each front end puts it in its own words: a command line, a button or a tool call. */
export const NextStep = z.discriminatedUnion('action', [
  z.object({
    action: z.enum(['resume', 'accept', 'wait', 'cancel', 'diff', 'apply', 'land', 'report', 'logs']),
    run: z.string(),
    /** Where the run is stored, if the user chose that. */
    home: z.string().optional(),
    options: StepOptions.optional(),
  }),
  /** Answers a question without a resume, which a run cannot have while its wave is going. */
  z.object({ action: z.literal('answer'), item_run: z.string(), home: z.string().optional(), text: z.string() }),
  z.object({ action: z.enum(['list', 'start_run', 'review_working_tree']) }),
  z.object({ action: z.literal('verify'), ref: z.string().optional(), options: StepOptions }),
  z.object({ action: z.literal('shell'), command: z.string() }),
  z.object({ action: z.literal('merge'), branch: z.string() }),
  z.object({ action: z.literal('compare'), commit: z.string(), ref: z.string() }),
]);
export type NextStep = z.infer<typeof NextStep>;
export type RunStep = Extract<NextStep, { run: string }>;
