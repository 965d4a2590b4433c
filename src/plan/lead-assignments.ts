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

/** The lead's brief says what each key means. */
const LeadAssignment = z.object({
  id: z.string(),
  text: z.string(),
  write: z.array(z.string()),
  artifacts: z.array(z.string()),
  checks: z.array(z.string()),
  after: z.array(z.string()),
});

/** The reply's shape for a model's structured output, which wants every key required and no other allowed. */
export function leadAssignmentsSchema(options: { effort: boolean }): object {
  const assignment = options.effort ? LeadAssignment.extend({ effort: LeadEffort }) : LeadAssignment;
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
