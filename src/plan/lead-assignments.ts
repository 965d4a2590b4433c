import * as z from 'zod';
import { errorMessage } from '../support/errors.ts';
import { replySchemaOf } from '../support/reply-schema.ts';
import { oneLine } from '../support/text.ts';
import { type Assignment, Effort } from './assignment.ts';
import { graphFault, overlapFault } from './assignment-rules.ts';
import { collisions } from './collisions.ts';
import { normalisePath } from './paths.ts';
import { parseCommand } from './values.ts';

const LeadEffort = Effort.exclude(['ultracode']);

const list = (description: string): z.ZodType<string[]> => z.array(z.string()).describe(description);

const LeadAssignment = z.object({
  id: z.string().describe('A short name of ASCII letters, digits and dashes.'),
  text: z.string().describe('What to do, complete enough to work from alone.'),
  write: list("Files or directories that it may change, from the repository's root. No globs."),
  artifacts: list('Files that must exist afterwards.'),
  checks: list('Shell commands that exit 0 once it is done.'),
  after: list('Ids of the assignments whose work it starts from.'),
});

/** The reply's shape for a model's structured output, which wants every key required and no other allowed. */
export function leadAssignmentsSchema(options: { effort: boolean }): object {
  const assignment = options.effort
    ? LeadAssignment.extend({ effort: LeadEffort.describe('How hard it is.') })
    : LeadAssignment;
  return replySchemaOf(z.object({ assignments: z.array(assignment) }));
}

const optionalList = z
  .array(z.string())
  .nullish()
  .transform((items) => items ?? []);

// Keys that are not for the lead are not named here, and so are dropped.
const Reply = z.object({
  assignments: z.array(
    z.object({
      id: z.string(),
      text: z.string().regex(/\S/, 'must say what to do'),
      write: optionalList,
      artifacts: optionalList,
      checks: optionalList,
      after: optionalList,
      effort: z.unknown().optional(),
    }),
  ),
});

interface SplitRules {
  effort: boolean;
  readOnly: boolean;
  orderOverlaps: boolean;
}

/** The assignments in the lead's reply, or an error that tells the lead what to mend. */
export function readLeadAssignments(
  reply: unknown,
  options: SplitRules,
): { assignments: Assignment[] } | { error: string } {
  const parsed = Reply.safeParse(reply);
  if (!parsed.success) return { error: oneLine(z.prettifyError(parsed.error), 500) };

  const assignments: Assignment[] = [];
  for (const proposed of parsed.data.assignments) {
    try {
      assignments.push(normalise(proposed, options));
    } catch (error) {
      return { error: `in "${oneLine(proposed.id, 80)}", ${errorMessage(error)}` };
    }
  }
  const fault = graphFault(assignments) ?? (options.orderOverlaps ? undefined : overlapFault(assignments));
  if (fault) return { error: fault.message };
  for (const { earlier, later } of collisions(assignments)) later.after.push(earlier.id);
  return { assignments };
}

function normalise(proposed: z.infer<typeof Reply>['assignments'][number], options: SplitRules): Assignment {
  const paths = (typed: string[]) => (options.readOnly ? [] : [...new Set(typed.map(normalisePath))]);
  const effort = LeadEffort.safeParse(proposed.effort === 'ultracode' ? 'xhigh' : proposed.effort).data;
  return {
    id: proposed.id,
    text: proposed.text,
    write: paths(proposed.write),
    artifacts: paths(proposed.artifacts),
    checks: [...new Set(proposed.checks.filter((check) => check.trim()).map(parseCommand))],
    after: [...new Set(proposed.after)],
    ...(options.effort && effort && { effort }),
  };
}
