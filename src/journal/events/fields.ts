// The fields that several events have.
import * as z from 'zod';
import { Settings } from '../../plan/settings.ts';
import { ProcessId } from '../../process/identity.ts';
import * as field from '../../support/field.ts';
import { RunSummary } from '../records.ts';

export const ofAttempt = {
  assignment: field.text("The assignment's id."),
  attempt: field.number('The number of its attempt, from 1.'),
};

export const attemptsByAssignment = z.record(z.string(), z.number());

export const commitAndTree = { commit: field.text("The commit's id."), tree: field.text("Its tree's id.") };

/** In the first line that a supervisor writes. */
export const sessionStart = {
  supervisor: ProcessId.describe('The process that writes the journal from here on.'),
  workspaces: field.text("The directory in which it keeps the assignments' workspaces.").optional(),
  settings: Settings,
};

/** In the last line that a supervisor writes. */
export const sessionEnd = {
  audit: z
    .object({ rows: field.number('How many rows it has.'), hash: field.text("The last row's hash.") })
    .optional()
    .describe('The audit log at this moment, so that a later edit of it shows.'),
  summary: RunSummary,
};
